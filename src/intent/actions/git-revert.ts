import * as z from 'zod';
import { defineAction } from '../action.ts';

export const gitRevert = defineAction({
  schema: z
    .strictObject({
      action: z.literal('git.revert'),
      commit: z
        .string()
        .regex(/^[\da-f]{7,64}$/, "must be a commit's id, of 7 or more hex digits")
        .describe('A commit of the base branch.'),
    })
    .describe('Undoes one commit or merge, and keeps what came after it.'),
  summary: ({ commit }) => `Revert commit \`${commit.slice(0, 12)}\``,
  apply: ({ commit }, builder) => builder.revert(commit),
});

import * as z from 'zod';
import type { Json } from '../../util/json.ts';
import { defineAction, describeWorkspace, workspaceKey } from '../action.ts';

export const terraformSetAttribute = defineAction({
  schema: z
    .strictObject({
      action: z.literal('terraform.set_attribute'),
      workspace: workspaceKey,
      address: z
        .string()
        .max(253)
        .regex(
          /^[A-Za-z_][\w-]*(?:\.[A-Za-z_][\w-]*)+$/,
          'must be `TYPE.NAME` or `module.NAME`, without an index',
        )
        .describe('A resource, or `module.NAME`.'),
      attribute: z
        .string()
        .regex(/^[A-Za-z_][\w./:-]{0,252}$/, "must be an attribute's name")
        .describe('Its name. `tags.Name` names a nested one.'),
      value: z
        .custom<Json>((value) => value !== undefined, 'is required')
        .meta({})
        .describe('A literal. Text stays text.'),
    })
    .describe('Sets one literal on a resource or module call that exists.'),
  summary: ({ workspace, address, attribute }) =>
    `Set \`${attribute}\` of \`${address}\` in ${describeWorkspace(workspace)}`,
  apply: ({ workspace, address, attribute, value }, builder) =>
    builder.changeWorkspace(workspace, { address, attribute, value }),
});

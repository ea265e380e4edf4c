import * as z from 'zod';
import { listed, quoted } from '../../util/words.ts';
import { defineAction, describeWorkspace, jsonMap, workspaceKey } from '../action.ts';

export const terraformSetVars = defineAction({
  schema: z
    .strictObject({
      action: z.literal('terraform.set_vars'),
      workspace: workspaceKey,
      vars: jsonMap
        .refine((vars) => Object.keys(vars).length > 0, 'must not be empty')
        .refine(
          (vars) => Object.keys(vars).every((name) => /^[A-Za-z_][\w./:-]{0,252}$/.test(name)),
          "must have variables' names as keys",
        )
        .describe(
          'Values by variable. A map is merged into the present one, and `tags.team` names a nested key.',
        ),
    })
    .describe('Sets input variables, in the file whose value wins.'),
  summary: ({ workspace, vars }) =>
    `Set ${listed(Object.keys(vars).map(quoted), 3)} in ${describeWorkspace(workspace)}`,
  apply: ({ workspace, vars }, builder) => builder.changeWorkspace(workspace, { vars }),
});

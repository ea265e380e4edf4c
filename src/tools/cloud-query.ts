import * as z from 'zod';
import { queryCloud } from '../cloud/query.ts';
import { redactReply } from './observe/redact-reply.ts';
import { hostOf } from '../app/callers/session.ts';
import { jsonMap } from '../intent/action.ts';
import { cloudActionSchema, PARAMETERS, regionSchema } from '../model/cloud.ts';
import { matchesAny } from '../util/globs.ts';
import { Refusal } from '../model/verdict.ts';
import { listed, quoted } from '../util/words.ts';
import { jsonSchemaOf } from './schemas.ts';
import { defineTool, ok } from './tool.ts';

const anyOf = Object.entries(PARAMETERS).map(([title, schema]) => ({
  title,
  ...jsonSchemaOf(schema, 'input'),
}));

export const cloudQuery = defineTool({
  name: 'cloud_query',
  description: 'Reads from AWS with one of seven actions, for an agent that is granted it.',
  class: 'observe',
  risk: 'low',
  input: z.strictObject({
    action: cloudActionSchema,
    parameters: jsonMap.meta({ type: 'object', anyOf }).default({}),
    region: regionSchema.optional(),
    cursor: z.string().max(16_000).optional().describe('The `nextCursor` of the same query.'),
  }),
  output: z.object({ items: z.array(z.looseObject({})), nextCursor: z.string().nullable() }),
  async run(query, session) {
    const { app, caller } = hostOf(session);
    const { name: agent, cloudActions } = caller.agent;
    const repository = caller.clone.repo.fullName;
    const granted = cloudActionSchema.options.filter((action) => matchesAny(cloudActions, action));
    if (!granted.includes(query.action))
      throw new Refusal(
        'out-of-scope',
        `${quoted(query.action)} is not among the \`cloudActions\` of agent ${quoted(agent)}.`,
        granted.length > 0
          ? `Keep to ${listed(granted.map(quoted), 7, 'or')}, or ask a person.`
          : 'Ask a person.',
      );
    const { cloud } = app.settings;
    if (!cloud || !matchesAny(cloud.repositories, repository.toLowerCase()))
      throw new Refusal(
        'facts-unavailable',
        'The app has no cloud role for this repository.',
        'Ask a person to set `PROVISO_CLOUD_ROLE` and `PROVISO_CLOUD_REPOSITORIES`.',
      );
    const log = (cause: string): void =>
      app.log.error({ agent, action: query.action, cause }, 'a cloud query failed');
    return ok(redactReply(await queryCloud(cloud, { agent, repository }, query, log)));
  },
});

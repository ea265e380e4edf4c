import * as z from 'zod';
import { nextCursor, pageOf, pagingKeys } from './page.ts';
import { describePod, podSchema } from './pods.ts';
import { sortKeyOf } from './resources.ts';
import { knownValuesIn, redactReply } from './redact-reply.ts';
import { openView, podsOf } from './view.ts';
import { defineTool, ok } from '../tool.ts';
import { podOrWorkload, scopeKeys } from './inputs.ts';

export const getPods = defineTool({
  name: 'get_pods',
  description:
    'The pods of a namespace or of one workload: readiness, images, restarts, and why a container waits or ended.',
  class: 'observe',
  risk: 'low',
  input: z.strictObject({ ...scopeKeys, name: podOrWorkload.optional(), ...pagingKeys(20, 100) }),
  output: z.object({ pods: z.array(podSchema), total: z.int(), nextCursor }),
  async run(input, session) {
    const view = await openView(session, input);
    const all = await podsOf(view, input);
    const page = pageOf(all, sortKeyOf, input);
    const body = { pods: page.items.map(describePod), total: all.length, nextCursor: page.nextCursor };
    return ok(redactReply(body, await knownValuesIn(view)));
  },
});

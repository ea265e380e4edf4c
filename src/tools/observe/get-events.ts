import * as z from 'zod';
import { eventSchema, eventsIn } from './events.ts';
import { nextCursor, pageOf, pagingKeys } from './page.ts';
import { knownValuesIn, redactReply } from './redact-reply.ts';
import { openView } from './view.ts';
import { name } from '../../model/config-parts.ts';
import { hasCluster } from '../offers.ts';
import { defineTool, ok } from '../tool.ts';
import { scopeKeys, since, UNTRUSTED } from './inputs.ts';

export const getEvents = defineTool({
  name: 'get_events',
  description: `The events of a namespace, or of one object and all that it owns, newest first. ${UNTRUSTED}`,
  class: 'observe',
  risk: 'low',
  isOpenTo: hasCluster,
  input: z.strictObject({
    ...scopeKeys,
    name: name.optional(),
    type: z.enum(['Normal', 'Warning']).optional(),
    since,
    ...pagingKeys(20, 100),
  }),
  output: z.object({ events: z.array(eventSchema), total: z.int(), nextCursor }),
  async run(input, session) {
    const view = await openView(session, input);
    const all = await eventsIn(view, input);
    const page = pageOf(all, ({ key }) => key, input, 'descending');
    const events = page.items.map(({ event }) => event);
    return ok(
      redactReply({ events, total: all.length, nextCursor: page.nextCursor }, await knownValuesIn(view)),
    );
  },
});

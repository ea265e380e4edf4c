import * as z from 'zod';
import { nextCursor, pageOf, pagingKeys } from './page.ts';
import { assessed, describeResource, resourceSchema, resourcesIn } from './resources.ts';
import { knownValuesIn, redactReply } from './redact-reply.ts';
import { notInView, openView } from './view.ts';
import { name } from '../../model/config-parts.ts';
import { hasCluster } from '../offers.ts';
import { defineTool, ok } from '../tool.ts';
import { scopeKeys } from './inputs.ts';

export const listResources = defineTool({
  name: 'list_resources',
  description:
    "The live workloads, services and other objects of a namespace, the broken first, with what is wrong. With `name`, also a workload's containers and rollout history.",
  class: 'observe',
  risk: 'low',
  isOpenTo: hasCluster,
  input: z.strictObject({ ...scopeKeys, name: name.optional(), ...pagingKeys(25, 100) }),
  output: z.object({
    resources: z.array(resourceSchema),
    unread: z.array(z.string()).describe("Kinds that Proviso's cluster identity may not list."),
    nextCursor,
  }),
  async run(input, session) {
    const view = await openView(session, input);
    const { seen, unread } = await resourcesIn(view, input);
    if (input.name !== undefined && seen.length === 0) throw notInView(view, 'object', input.name);
    const page = pageOf(await assessed(view, seen), ({ sortKey }) => sortKey, input);
    const resources = await Promise.all(
      page.items.map((one) => describeResource(view, one, input.name !== undefined)),
    );
    return ok(redactReply({ resources, unread, nextCursor: page.nextCursor }, await knownValuesIn(view)));
  },
});

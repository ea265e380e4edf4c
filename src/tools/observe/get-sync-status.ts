import * as z from 'zod';
import { mayReach } from '../../app/callers/session.ts';
import { name } from '../../model/config-parts.ts';
import { Refusal } from '../../model/verdict.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { hasCluster } from '../offers.ts';
import { defineTool, ok } from '../tool.ts';
import { namespace } from './inputs.ts';
import { nextCursor, pageOf, pagingKeys } from './page.ts';
import { redactReply } from './redact-reply.ts';
import { syncStatusOf, syncStatusSchema } from './sync-status.ts';
import { ownTargets } from './view.ts';

export const getSyncStatus = defineTool({
  name: 'get_sync_status',
  description:
    "What Argo CD or Flux has applied of each target: whether that has Git's last change, what differs, and why a sync failed.",
  class: 'observe',
  risk: 'low',
  isOpenTo: hasCluster,
  input: z.strictObject({ namespace: namespace.optional(), target: name.optional(), ...pagingKeys(10, 25) }),
  output: z.object({ commit: z.string(), targets: z.array(syncStatusSchema), nextCursor }),
  async run(input, session) {
    const { layout, commit } = session.base;
    const own = await ownTargets(session, input);
    if (own.length === 0)
      throw new Refusal(
        'out-of-scope',
        'No target of this agent fits.',
        'Call list_targets for the targets and their namespaces.',
      );
    const page = pageOf(own, (target) => target.name, input);
    const statuses = page.items.map(async (target) => {
      const units = (await layout.units(target)).filter(
        ({ ref, target: { namespace: place } }) =>
          ref.release === undefined ||
          (place === (input.namespace ?? place) && mayReach(session, 'namespaces', place ?? '')),
      );
      const renderings = await Promise.all(units.map((unit) => attempt(layout.render(unit))));
      const secrets = renderings.flatMap((one) => (one instanceof ProvisoError ? [] : one.secretValues()));
      return Promise.all(
        units.map(async (unit) => redactReply(await syncStatusOf(session, target, unit), secrets)),
      );
    });
    return ok({
      commit: commit.sha,
      targets: (await Promise.all(statuses)).flat(),
      nextCursor: page.nextCursor,
    });
  },
});

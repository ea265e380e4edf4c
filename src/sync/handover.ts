import { identityOf, type KubeObject, refOf } from '../kube/object.ts';
import type { Sync, SyncInput } from './model.ts';

/**
 * An object that leaves one declaration and comes to another in the same cluster is not new. The second takes it over
 * if the first leaves it there. Otherwise the first may delete it before that, so it is replaced.
 */
export function withHandovers(planned: readonly { input: SyncInput; sync: Sync }[]): Sync[] {
  const keyOf = ({ target }: SyncInput, object: KubeObject): string =>
    JSON.stringify([target.destination, target.context, identityOf(object)]);
  const leaving = new Map(
    planned.flatMap(({ input, sync }) =>
      sync.operations.flatMap((one) =>
        // Nothing says that two plain folders are applied to one cluster.
        one.after || !input.target.controller ? [] : [[keyOf(input, one.object), one] as const],
      ),
    ),
  );
  return planned.map(({ input, sync }) => ({
    ...sync,
    operations: sync.operations.map((one) => {
      const { namespace } = refOf(one.object);
      const around = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace ?? '' } };
      const removal = one.stays ? leaving.get(keyOf(input, around)) : undefined;
      // No mark keeps an object whose Namespace goes.
      if (removal && !removal.stays) return { ...one, stays: false };
      const old = one.before || one.hook ? undefined : leaving.get(keyOf(input, one.object));
      return old ? { ...one, before: old.before, isTakenOver: true, isReplaced: !old.stays } : one;
    }),
  }));
}

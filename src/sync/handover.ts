import { identityOf } from '../kube/object.ts';
import type { Operation } from '../model/observation.ts';
import type { Sync, SyncInput } from './model.ts';

/**
 * An object that leaves one declaration and comes to another in the same cluster is not new. The second takes it over
 * if the first leaves it there. Otherwise the first may delete it before that, so it is replaced.
 */
export function withHandovers(planned: readonly { input: SyncInput; sync: Sync }[]): Sync[] {
  const keyOf = ({ target }: SyncInput, { object }: Operation): string =>
    JSON.stringify([target.destination, target.context, identityOf(object)]);
  const leaving = new Map(
    planned.flatMap(({ input, sync }) =>
      sync.operations.flatMap((one) =>
        // Nothing says that two plain folders are applied to one cluster.
        one.after || !input.target.controller ? [] : [[keyOf(input, one), one] as const],
      ),
    ),
  );
  return planned.map(({ input, sync }) => ({
    ...sync,
    operations: sync.operations.map((one) => {
      const old = one.before || one.hook ? undefined : leaving.get(keyOf(input, one));
      return old ? { ...one, before: old.before, isTakenOver: true, isReplaced: !old.stays } : one;
    }),
  }));
}

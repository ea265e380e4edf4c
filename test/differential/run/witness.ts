import { allOf, isReady, nameOf, ownerOf, snapshotOf, stillMoving } from './snapshot.ts';

/** Follows one namespace from its start, for what two snapshots cannot show. */
export function witnessOf({ api, watch }, namespace: string) {
  const pods = new Map<string, any>();
  const readyOf = (owner) =>
    [...pods.values()].filter((pod) => ownerOf(pod) === owner && isReady(pod)).length;
  const newRecord = () => ({
    /** Every object that was seen, by its UID. */
    seen: new Map<string, any>(),
    fewestReady: new Map<string, number>(),
    /** The workloads that were refused a pod. */
    refusals: new Map<string, string>(),
  });
  let record = newRecord();

  watch.events.on(namespace, (type, object) => {
    if (object.kind === 'Event') {
      if (object.reason === 'FailedCreate' && /is (?:forbidden|invalid)/.test(object.message))
        record.refusals.set(
          ownerOf({ metadata: { ownerReferences: [object.involvedObject] } }),
          object.message,
        );
      return;
    }
    record.seen.set(object.metadata.uid, object);
    if (object.kind !== 'Pod') return;
    if (type === 'DELETED') pods.delete(object.metadata.uid);
    else pods.set(object.metadata.uid, object);
    const owner = ownerOf(object);
    record.fewestReady.set(owner, Math.min(readyOf(owner), record.fewestReady.get(owner) ?? Infinity));
  });

  /** The namespace once Kubernetes has finished with it, or has refused a pod, and the watch has caught up. */
  async function atRest(exceptKind?: string) {
    let snapshot = new Map<string, any>();
    await watch.until(namespace, async () => {
      snapshot = await snapshotOf(api, namespace);
      if (record.refusals.size > 0) return undefined;
      const listed = allOf(snapshot, 'Pod');
      const unseen = listed.find(
        ({ metadata }) => pods.get(metadata.uid)?.metadata.resourceVersion !== metadata.resourceVersion,
      );
      return (
        stillMoving(snapshot, exceptKind) ??
        (unseen || pods.size !== listed.length ? `the watch lags at ${unseen && nameOf(unseen)}` : undefined)
      );
    });
    return snapshot;
  }
  return { atRest, isBlocked: () => record.refusals.size > 0, startRecord: () => (record = newRecord()) };
}

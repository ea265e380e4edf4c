import { expect } from 'vitest';
import { eventually } from '../../support/github.ts';

// What the cluster says of itself. Nothing here may use the code under test.

export async function list({ cluster, namespace }, apiVersion, kind) {
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  return (await cluster.api.get(`${root}/namespaces/${namespace}/${kind.toLowerCase()}s`)).items;
}

const isReady = ({ status }) =>
  status.conditions?.some((one) => one.type === 'Ready' && one.status === 'True');
const isAlive = ({ metadata }) => !metadata.deletionTimestamp;
const uids = (pods) => new Set(pods.map(({ metadata }) => metadata.uid));

export const podsIn = async (place) => (await list(place, 'v1', 'Pod')).filter(isAlive);

/** Follows every pod event of a namespace, from the pods that it has now. */
export async function watchPods(place) {
  const pods = new Map();
  const stop = new AbortController();
  const available = () => [...pods.values()].filter(isReady).length;
  let fewest = Infinity;
  const follow = async () => {
    const path = `/api/v1/namespaces/${place.namespace}/pods`;
    for await (const { type, object } of place.cluster.api.watch(path, stop.signal)) {
      if (type === 'DELETED' || !isAlive(object)) pods.delete(object.metadata.uid);
      else pods.set(object.metadata.uid, object);
      fewest = Math.min(fewest, available());
    }
  };
  follow().catch(() => {});
  const catchUp = () =>
    eventually(async () => {
      const now = await podsIn(place);
      expect([uids([...pods.values()]), available()]).toEqual([uids(now), now.filter(isReady).length]);
      return uids(now);
    });
  const first = await catchUp();
  fewest = available();
  return {
    fewest: () => fewest,
    async finish() {
      const last = await catchUp();
      stop.abort();
      const [gone, fresh] = [first.difference(last).size, last.difference(first).size];
      const replaced = Math.min(gone, fresh);
      return { replaced, added: fresh - replaced, removed: gone - replaced };
    },
  };
}

/** The number of each revision, by the name of the object that keeps it. */
export async function revisionsIn(place, kind) {
  const kept = await list(place, 'apps/v1', kind === 'Deployment' ? 'ReplicaSet' : 'ControllerRevision');
  return new Map<string, number>(
    kept.map(({ metadata, revision }) => [
      metadata.name,
      revision ?? Number(metadata.annotations['deployment.kubernetes.io/revision']),
    ]),
  );
}

const runSize = ({ parallelism = 1, completions = Infinity }) => Math.min(parallelism, completions);

/** The pods that each kind wants, and whether its controller has nothing left to update. */
const GOALS = {
  Deployment: ({ metadata, spec, status }) => ({
    pods: spec.paused && !metadata.annotations?.['deployment.kubernetes.io/revision'] ? 0 : spec.replicas,
    isUpdated:
      spec.paused ||
      [status.updatedReplicas, status.replicas, status.availableReplicas].every(
        (n = 0) => n === spec.replicas,
      ),
  }),
  StatefulSet: ({ spec: { replicas, updateStrategy }, status }) => ({
    pods: replicas,
    isUpdated:
      (status.availableReplicas ?? 0) === replicas &&
      (updateStrategy.type === 'OnDelete' ||
        (status.updatedReplicas ?? 0) >= replicas - (updateStrategy.rollingUpdate?.partition ?? 0)),
  }),
  DaemonSet: ({ spec, status }) => ({
    pods: status.desiredNumberScheduled,
    isUpdated:
      status.numberAvailable === status.desiredNumberScheduled &&
      (spec.updateStrategy.type === 'OnDelete' ||
        status.updatedNumberScheduled === status.desiredNumberScheduled),
  }),
  Job: ({ spec, status }) => {
    const pods = spec.suspend ? 0 : runSize(spec);
    return { pods, isUpdated: (status.active ?? 0) === pods };
  },
  CronJob: ({ spec, status }) => ({
    pods: (status.active?.length ?? 0) * runSize(spec.jobTemplate.spec),
    isUpdated: !spec.schedule.startsWith('@every') || status.active !== undefined,
  }),
};

export const isWorkload = ({ kind }) => kind in GOALS;

/** Whether the controllers have finished with a namespace that has one workload, of this type, or none. */
export async function isSettled(place, { apiVersion, kind }, objects) {
  const [live] = await list(place, apiVersion, kind);
  const { pods: wanted, isUpdated } = live ? GOALS[kind](live) : { pods: 0, isUpdated: true };
  const isSeen =
    !live || apiVersion !== 'apps/v1' || live.status.observedGeneration === live.metadata.generation;
  const bounds = objects.find((one) => one.kind === 'HorizontalPodAutoscaler')?.spec;
  const isInBounds = !bounds || (bounds.minReplicas <= wanted && wanted <= bounds.maxReplicas);
  if (!isSeen || !isUpdated || !isInBounds) return false;
  const pods = await podsIn(place);
  return pods.length === wanted && pods.every(isReady);
}

/** A controller that was refused a pod waits ever longer, up to minutes. Any edit makes it try again now. */
export async function cutBackOffShort(place, { kind }) {
  const owner = kind === 'Deployment' ? 'ReplicaSet' : kind;
  for (const { metadata } of await list(place, 'apps/v1', owner)) {
    const path = `/apis/apps/v1/namespaces/${place.namespace}/${owner.toLowerCase()}s/${metadata.name}`;
    const second = String(Math.floor(Date.now() / 1000));
    await place.cluster.api.patch(path, { metadata: { annotations: { 'test/retry': second } } });
  }
}

export async function wasRefusedAPod(place) {
  return (await list(place, 'v1', 'Event')).some(({ reason }) => reason === 'FailedCreate');
}

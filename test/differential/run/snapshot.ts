// What the cluster says of itself. Nothing here may use the code under test.

const ROOTS = {
  '/api/v1': 'Pod Service Endpoints ConfigMap PersistentVolumeClaim',
  '/apis/apps/v1': 'Deployment ReplicaSet StatefulSet DaemonSet',
  '/apis/batch/v1': 'Job',
  '/apis/autoscaling/v2': 'HorizontalPodAutoscaler',
};

export const KINDS = Object.values(ROOTS).join(' ').split(' ');

export function collectionOf(kind: string, namespace?: string) {
  const [root] = Object.entries(ROOTS).find(([, kinds]) => kinds.split(' ').includes(kind))!;
  return `${root}${namespace ? `/namespaces/${namespace}` : ''}/${kind.toLowerCase().replace(/s?$/, 's')}`;
}

export const nameOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;

export const isReady = ({ metadata, status }) =>
  !metadata.deletionTimestamp &&
  status.conditions?.some((one) => one.type === 'Ready' && one.status === 'True');

/** The workload that a pod belongs to, as `Kind/name`. */
export function ownerOf({ metadata }) {
  const [{ kind = 'Pod', name = metadata.name } = {}] = metadata.ownerReferences ?? [];
  return kind === 'ReplicaSet' ? `Deployment/${name.replace(/-\w+$/, '')}` : `${kind}/${name}`;
}

/** Every object of a namespace, by `Kind/name`. */
export async function snapshotOf(api, namespace) {
  const lists = KINDS.map(async (kind) =>
    (await api.get(collectionOf(kind, namespace))).items.map((item) => ({ ...item, kind })),
  );
  return new Map<string, any>((await Promise.all(lists)).flat().map((one) => [nameOf(one), one]));
}

export const allOf = (snapshot, kind): any[] => [...snapshot.values()].filter((one) => one.kind === kind);

/** The pods that a Service sends to, by the name of its port. */
export function endpointsOf(snapshot, name): Map<string, string[]> {
  const { spec } = snapshot.get(`Service/${name}`) ?? {};
  const subsets = spec && spec.type !== 'ExternalName' ? snapshot.get(`Endpoints/${name}`)?.subsets : [];
  const byPort = new Map();
  for (const { ports = [], addresses = [] } of subsets ?? [])
    for (const port of ports)
      byPort.set(port.name, [
        ...(byPort.get(port.name) ?? []),
        ...addresses.map(({ targetRef }) => targetRef.uid),
      ]);
  return byPort;
}

function runsAll({ metadata, status }, pods, wanted, updated = wanted) {
  return (
    status.observedGeneration === metadata.generation &&
    (status.updatedReplicas ?? status.updatedNumberScheduled ?? 0) >= updated &&
    (status.availableReplicas ?? status.numberAvailable ?? 0) === wanted &&
    pods.length === wanted &&
    pods.every(isReady)
  );
}

/** Whether the controller of each kind has nothing left to do. */
const IS_AT_REST = {
  Deployment: (one, pods) =>
    runsAll(one, pods, one.spec.replicas) && (one.status.replicas ?? 0) === one.spec.replicas,
  StatefulSet(one, pods) {
    const { replicas, updateStrategy } = one.spec;
    const held =
      updateStrategy.type === 'OnDelete' ? replicas : (updateStrategy.rollingUpdate?.partition ?? 0);
    return runsAll(one, pods, replicas, replicas - held);
  },
  DaemonSet(one, pods) {
    const wanted = one.status.desiredNumberScheduled;
    return runsAll(one, pods, wanted, one.spec.updateStrategy.type === 'OnDelete' ? 0 : wanted);
  },
  Job: ({ status }) => status.completionTime !== undefined,
  PersistentVolumeClaim: ({ status }) => status.phase === 'Bound',
  HorizontalPodAutoscaler({ spec: { scaleTargetRef, minReplicas, maxReplicas } }, _pods, snapshot) {
    const count = snapshot.get(`${scaleTargetRef.kind}/${scaleTargetRef.name}`)?.spec.replicas;
    return !count || (minReplicas <= count && count <= maxReplicas);
  },
  Service({ metadata, spec }, _pods, snapshot) {
    if (!spec.selector || spec.type === 'ExternalName') return true;
    const selected = allOf(snapshot, 'Pod').filter(
      (pod) =>
        isReady(pod) &&
        Object.entries(spec.selector).every(([key, value]) => pod.metadata.labels[key] === value),
    );
    return spec.ports.every(({ name, targetPort, protocol }) => {
      const serving = selected.filter(
        (pod) =>
          typeof targetPort === 'number' ||
          pod.spec.containers[0].ports?.some(
            (port) => port.name === targetPort && port.protocol === protocol,
          ),
      );
      const listed = endpointsOf(snapshot, metadata.name).get(name) ?? [];
      return listed.length === serving.length && serving.every((pod) => listed.includes(pod.metadata.uid));
    });
  },
};

/** The first object that Kubernetes is still working on. */
export function stillMoving(snapshot, exceptKind?: string): string | undefined {
  const objects = [...snapshot.values()].filter(({ kind }) => kind !== exceptKind);
  const uids = new Set(objects.map(({ metadata }) => metadata.uid));
  const pods = Map.groupBy(allOf(snapshot, 'Pod'), ownerOf);
  const moving = objects.find(
    (one) =>
      one.metadata.deletionTimestamp ||
      one.metadata.ownerReferences?.every(({ uid }) => !uids.has(uid)) ||
      IS_AT_REST[one.kind]?.(one, pods.get(nameOf(one)) ?? [], snapshot) === false,
  );
  return moving && `${nameOf(moving)} is not at rest (${JSON.stringify(moving.status)})`;
}

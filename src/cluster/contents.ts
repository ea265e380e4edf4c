import { attempt, ProvisoError } from '../model/errors.ts';
import { listAt, stringAt, valueAt } from '../model/json.ts';
import { groupKindOf, type KubeObject, refOf } from '../model/object.ts';
import { deletesItsObjects } from '../model/sync-options.ts';
import { WORKLOAD_KIND_NAMES } from '../model/world.ts';
import type { Cluster } from './cluster.ts';
import { stubOf, typeOf } from './kinds.ts';

const IN_A_NAMESPACE = [
  ...WORKLOAD_KIND_NAMES,
  'Pod',
  'PersistentVolumeClaim',
  'Service',
  'Ingress',
  'ConfigMap',
];
const DEEPEST = 4;

/** The live objects that are deleted with this one. Null where the identity may not list them. */
export async function contentsOf(cluster: Cluster, live: KubeObject): Promise<KubeObject[] | null> {
  const contents = await attempt(below(cluster, live, 0));
  if (!(contents instanceof ProvisoError)) return contents;
  if (contents.code === 'forbidden') return null;
  throw contents;
}

async function below(cluster: Cluster, live: KubeObject, depth: number): Promise<KubeObject[]> {
  const direct = await directlyBelow(cluster, live);
  const deeper =
    depth < DEEPEST ? await Promise.all(direct.map((object) => below(cluster, object, depth + 1))) : [];
  return [...direct, ...deeper.flat()];
}

async function directlyBelow(cluster: Cluster, live: KubeObject): Promise<KubeObject[]> {
  if (groupKindOf(live) === '/Namespace') {
    const lists = await Promise.all(
      IN_A_NAMESPACE.map((kind) => cluster.list(typeOf(kind), refOf(live).name)),
    );
    return lists
      .flat()
      .filter(
        ({ metadata }) =>
          listAt(metadata, 'ownerReferences').length === 0 && metadata.name !== 'kube-root-ca.crt',
      );
  }
  if (live.kind === 'CustomResourceDefinition') {
    const version = listAt(live, 'spec', 'versions').find((one) => valueAt(one, 'served') === true);
    const apiVersion = `${stringAt(live, 'spec', 'group')}/${stringAt(version, 'name')}`;
    return cluster.list({ apiVersion, kind: stringAt(live, 'spec', 'names', 'kind') ?? '' }, null);
  }
  if (!deletesItsObjects(live)) return [];
  const listed = [
    ...listAt(live, 'status', 'resources').map((one) =>
      ['namespace', 'name', 'group', 'kind'].map((key) => stringAt(one, key) ?? ''),
    ),
    ...listAt(live, 'status', 'inventory', 'entries').map((entry) => stringAt(entry, 'id')?.split('_') ?? []),
  ];
  // Only what has pods, data or contents of its own is worth reading.
  const worthReading = new Set([
    ...WORKLOAD_KIND_NAMES,
    'PersistentVolumeClaim',
    'Namespace',
    'Application',
    'Kustomization',
  ]);
  return Promise.all(
    listed.map(async ([namespace, name = '', , kind = '']) => {
      const stub = stubOf(kind, namespace || null, name);
      return (worthReading.has(kind) ? await cluster.live(stub) : undefined) ?? stub;
    }),
  );
}

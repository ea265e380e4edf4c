import { type KubeObject, refOf } from './object.ts';

/** A way to look objects up, so that a large change does not compare each object with every other. */
export interface Index {
  kinds: readonly string[];
  keysOf(object: KubeObject): string[];
}

type Keyed = Map<string, { object: KubeObject; position: number }[]>;

/** Objects by kind, namespace and name. */
export class ObjectSet {
  readonly #byPlace = new Map<string, Map<string, KubeObject>>();
  readonly #indexed = new Map<Index, Map<string | null, Keyed>>();

  constructor(objects: Iterable<KubeObject> = []) {
    for (const object of objects) this.add(object);
  }

  add(object: KubeObject): void {
    const { kind, namespace, name } = refOf(object);
    const place = `${kind}/${namespace}`;
    this.#indexed.clear();
    this.#byPlace.set(place, (this.#byPlace.get(place) ?? new Map<string, KubeObject>()).set(name, object));
  }

  delete(object: KubeObject): void {
    const { kind, namespace, name } = refOf(object);
    this.#indexed.clear();
    this.#byPlace.get(`${kind}/${namespace}`)?.delete(name);
  }

  get(kind: string, namespace: string | null, name: string): KubeObject | undefined {
    return this.#byPlace.get(`${kind}/${namespace}`)?.get(name);
  }

  list(kinds: readonly string[], namespace: string | null): KubeObject[] {
    return kinds.flatMap((kind) => [...(this.#byPlace.get(`${kind}/${namespace}`)?.values() ?? [])]);
  }

  /** The namespaces that hold an object of any of these kinds. */
  namespacesOf(kinds: readonly string[]): (string | null)[] {
    const holders = [...this.#byPlace.values()].flatMap((objects) => objects.values().next().value ?? []);
    return [
      ...new Set(holders.filter(({ kind }) => kinds.includes(kind)).map((one) => refOf(one).namespace)),
    ];
  }

  /** The objects that an index has under any of these keys, in the order of `list`. */
  under(index: Index, namespace: string | null, ...keys: string[]): KubeObject[] {
    const byNamespace = this.#indexed.get(index) ?? new Map<string | null, Keyed>();
    const byKey =
      byNamespace.get(namespace) ??
      Map.groupBy(
        this.list(index.kinds, namespace).flatMap((object, position) =>
          index.keysOf(object).map((key) => ({ key, object, position })),
        ),
        ({ key }) => key,
      );
    this.#indexed.set(index, byNamespace.set(namespace, byKey));
    const found = keys.flatMap((key) => byKey.get(key) ?? []).toSorted((a, b) => a.position - b.position);
    return [...new Set(found.map(({ object }) => object))];
  }
}

/** What surrounds a change in one cluster, from Git and, where it was read, from the cluster itself. */
export interface RelatedObjects {
  before: ObjectSet;
  after: ObjectSet;
  /** Objects, as `Kind/namespace/name`, that were asked for and that the cluster does not have. */
  absent: ReadonlySet<string>;
  /** Lists that the identity may not read, in words. */
  unread: readonly string[];
}

export const WORKLOAD_KIND_NAMES = ['Deployment', 'StatefulSet', 'DaemonSet', 'CronJob', 'Job', 'Rollout'];
export const AUTOSCALER_KIND_NAMES = ['ScaledObject', 'HorizontalPodAutoscaler'];

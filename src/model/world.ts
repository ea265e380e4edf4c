import { type KubeObject, refOf } from './object.ts';

/** Objects by kind, namespace and name. */
export class ObjectSet {
  readonly #byPlace = new Map<string, Map<string, KubeObject>>();

  constructor(objects: Iterable<KubeObject> = []) {
    for (const object of objects) this.add(object);
  }

  add(object: KubeObject): void {
    const { kind, namespace, name } = refOf(object);
    const place = `${kind}/${namespace}`;
    this.#byPlace.set(place, (this.#byPlace.get(place) ?? new Map<string, KubeObject>()).set(name, object));
  }

  delete(object: KubeObject): void {
    const { kind, namespace, name } = refOf(object);
    this.#byPlace.get(`${kind}/${namespace}`)?.delete(name);
  }

  get(kind: string, namespace: string | null, name: string): KubeObject | undefined {
    return this.#byPlace.get(`${kind}/${namespace}`)?.get(name);
  }

  list(kinds: readonly string[], namespace: string | null): KubeObject[] {
    return kinds.flatMap((kind) => [...(this.#byPlace.get(`${kind}/${namespace}`)?.values() ?? [])]);
  }
}

/** What surrounds a change in one cluster, from Git and, where it was read, from the cluster itself. */
export interface World {
  before: ObjectSet;
  after: ObjectSet;
  /** Objects, as `Kind/namespace/name`, that were asked for and that the cluster does not have. */
  absent: ReadonlySet<string>;
  /** Lists that the identity may not read, in words. */
  unread: readonly string[];
}

export const WORKLOAD_KIND_NAMES = ['Deployment', 'StatefulSet', 'DaemonSet', 'CronJob', 'Job', 'Rollout'];
export const AUTOSCALER_KIND_NAMES = ['ScaledObject', 'HorizontalPodAutoscaler'];

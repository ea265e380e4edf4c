import type { Snapshot } from '../git/snapshot.ts';
import { attempt, ProvisoError } from '../util/errors.ts';
import { nodesOf } from '../util/json-edit.ts';
import { refOf } from '../kube/object.ts';
import { slugOf } from '../model/repository-name.ts';
import { type ClusterConfig, configuredCluster, type KnownCluster } from '../model/known-cluster.ts';
import { CLUSTER_SECRET_LABEL, clusterOfSecret } from './discovery/cluster-secrets.ts';
import { type Held, heldIn, MANIFEST, readYaml } from './documents.ts';

/** How this repository is known to the controllers that read it. */
export interface Origin {
  urls: readonly string[];
  /** The names of the branch that a change is merged into. */
  defaultBranches: readonly string[];
  /** Set where that is not the repository's default branch, which is what a controller means by `HEAD`. */
  isSideBranch?: boolean | undefined;
  /** Set where this process's chart credentials are not meant for the repository. */
  withholdsCredentials?: boolean | undefined;
}

export interface Written extends Held {
  file: string;
}

const CONTROLLER_MARKS = ['argoproj.io/v1alpha1', '.fluxcd.io/v'];

/** Objects as they are written anywhere in the repository, found by a search and not by rendering. */
export class Catalog {
  readonly origin: Origin;
  readonly #snapshot: Snapshot;
  readonly #configured: readonly ClusterConfig[];
  #controllers: Promise<{ objects: Written[]; unreadable: string[] }> | undefined;
  #byFile: Promise<Map<string, Written[]>> | undefined;
  #isNamed: Promise<boolean> | undefined;

  constructor(snapshot: Snapshot, origin: Origin, configured: readonly ClusterConfig[] = []) {
    this.#configured = configured;
    this.#snapshot = snapshot;
    this.origin = origin;
  }

  /** For a version in which nothing that the other has read is different. */
  takeOver(other: Catalog): void {
    this.#controllers ??= other.#controllers;
    this.#byFile ??= other.#byFile;
    this.#isNamed ??= other.#isNamed;
  }

  /** Every object in a file that mentions Argo CD or Flux, and those files that are not plain YAML. */
  controllers(): Promise<{ objects: Written[]; unreadable: string[] }> {
    return (this.#controllers ??= this.#read(CONTROLLER_MARKS));
  }

  /** Those that Argo CD's cluster Secrets in Git register, and those of the configuration. */
  async clusters(): Promise<KnownCluster[]> {
    const { objects } = await this.#read([CLUSTER_SECRET_LABEL]);
    const found = objects.flatMap(({ object }) => clusterOfSecret(object) ?? []);
    const byName = new Map(found.map((cluster) => [cluster.name, cluster]));
    for (const entry of this.#configured)
      byName.set(entry.name, configuredCluster(entry, byName.get(entry.name)));
    return [...byName.values()];
  }

  async controllersIn(files: ReadonlyMap<string, unknown>): Promise<Written[]> {
    const byFile = await (this.#byFile ??= this.controllers().then(({ objects }) =>
      Map.groupBy(objects, ({ file }) => file),
    ));
    return byFile.size === 0 ? [] : [...files.keys()].flatMap((file) => byFile.get(file) ?? []);
  }

  async named(kind: string, name: string): Promise<Written[]> {
    const { objects } = await (kind === 'ConfigMap' || kind === 'Secret'
      ? this.#read([name])
      : this.controllers());
    return objects.filter(({ object }) => object.kind === kind && object.metadata.name === name);
  }

  async find(
    wanted: { kind: string; namespace: string; name: string },
    cluster: string | null,
  ): Promise<Written | undefined> {
    return theOneMeant(await this.named(wanted.kind, wanted.name), wanted.namespace, cluster);
  }

  /** By URL where some controller uses this repository's. A fork or a mirror has none, so there the path decides. */
  async isOurs(url: string, path: string): Promise<boolean> {
    if (this.#hasUrl(url)) return true;
    this.#isNamed ??= this.controllers().then(({ objects }) =>
      objects.some(({ object }) =>
        nodesOf(object.spec).some(
          ([keys, value]) =>
            /^(?:repoURL|url)$/.test(String(keys.at(-1))) && typeof value === 'string' && this.#hasUrl(value),
        ),
      ),
    );
    return !(await this.#isNamed) && (await this.#snapshot.entry(path)) !== undefined;
  }

  /** A clone of a folder says nothing about where the repository is published. */
  otherRepository(url: string | undefined): string | undefined {
    const isPublished = this.origin.urls.some((own) => !/^(?:[./]|file:)/.test(own));
    return url && isPublished && !this.#hasUrl(url) ? slugOf(url) : undefined;
  }

  /** The revision that a controller follows, unless a merge moves it. */
  pinOf(revision: string | undefined): string | null {
    const name = revision?.replace(/^refs\/heads\//, '') || 'HEAD';
    const { defaultBranches, isSideBranch } = this.origin;
    return defaultBranches.includes(name) || (name === 'HEAD' && !isSideBranch) ? null : name;
  }

  #hasUrl(url: string): boolean {
    return this.origin.urls.some((own) => slugOf(own) === slugOf(url));
  }

  async #read(marks: string[]): Promise<{ objects: Written[]; unreadable: string[] }> {
    const paths = (await this.#snapshot.filesHolding(marks)).filter(
      (path) => MANIFEST.test(path) && !path.startsWith('.github/'),
    );
    const read = async (file: string): Promise<Written[]> => {
      const entry = await this.#snapshot.entry(file);
      return entry?.type === 'file'
        ? heldIn(await readYaml(this.#snapshot, entry)).map((held) => ({ ...held, file }))
        : [];
    };
    const results = await Promise.all(paths.map((path) => attempt(read(path))));
    return {
      objects: results.flatMap((result) => (result instanceof ProvisoError ? [] : result)),
      unreadable: paths.filter((_, index) => results[index] instanceof ProvisoError),
    };
  }
}

/**
 * The one object that a reference can mean. Each cluster's folder may have its own of the same name.
 * Where several remain, none is guessed at.
 */
export function theOneMeant<T extends Pick<Written, 'object' | 'file'>>(
  candidates: readonly T[],
  namespace: string,
  cluster: string | null,
): T | undefined {
  const named = candidates.filter(({ object }) => (refOf(object).namespace ?? namespace) === namespace);
  const near = named.filter(({ file }) => cluster !== null && file.split('/').includes(cluster));
  const [only, ...others] =
    near.length > 0 ? near : named.filter(({ file }) => clusterOf(file) === null || cluster === null);
  const spec = (held: T | undefined): string =>
    JSON.stringify([held?.object.spec, held?.object.data, held?.object.stringData]);
  return others.every((other) => spec(other) === spec(only)) ? only : undefined;
}

/** `clusters/production/apps.yaml` is about the cluster `production`. */
export function clusterOf(path: string): string | null {
  return /(?:^|\/)clusters\/([^/]+)\//.exec(path)?.[1] ?? null;
}

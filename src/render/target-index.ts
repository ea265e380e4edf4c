import { isDeepStrictEqual } from 'node:util';
import { uncancellable } from '../util/cancellation.ts';
import type { Snapshot } from '../git/snapshot.ts';
import type { Config } from '../model/config.ts';
import type { Target } from '../model/target.ts';
import { Catalog, type Origin } from './catalog.ts';
import { discover, type Discovery } from './discovery/discover.ts';
import { isKustomizationFile, listingOf, Listings } from './discovery/listings.ts';
import type { LiveDeclaration } from './discovery/roots.ts';
import type { Rendering } from './rendering.ts';
import type { Source } from './source.ts';
import { targetSource } from './target-source.ts';

export type Render = (target: Target) => Promise<Rendering>;

/** All that decides the targets, beside the files. */
export interface Scope {
  origin: Origin;
  config: Config;
  live?: readonly LiveDeclaration[];
}

/** What still holds of an earlier index. */
interface ReusedIndex {
  discovery: Discovery;
  sources: ReadonlyMap<Target, Source>;
}

/**
 * The targets of one version of the repository, and the files of each. A later version takes over all that its
 * changed files cannot have altered, so that it costs what the change does and not what the repository does.
 */
export class TargetIndex {
  readonly catalog: Catalog;
  readonly #snapshot: Snapshot;
  /** Notes what discovery and the catalog read, as each source's own view does for that source. */
  readonly #watched: Snapshot;
  readonly #scope: Scope;
  readonly #render: Render;
  readonly #earlier: { targetIndex: TargetIndex; changed: ReadonlySet<string> } | undefined;
  readonly #byDefinition = new Map<string, Promise<Source>>();
  readonly #byTarget = new WeakMap<Target, Promise<Source>>();
  /** The targets whose lists of files discovery went by, and those whose objects it went by. */
  readonly #listed = new Set<Target>();
  readonly #rendered = new Set<Target>();
  #ranDiscovery = false;
  #readListings = false;
  #discovery: Promise<Discovery> | undefined;
  #reused: Promise<ReusedIndex | undefined> | undefined;
  #sources: Promise<Map<Target, Source>> | undefined;

  constructor(snapshot: Snapshot, scope: Scope, render: Render, previous?: TargetIndex) {
    this.#snapshot = snapshot;
    this.#watched = snapshot.watched();
    this.catalog = new Catalog(this.#watched, scope.origin, scope.config.clusters);
    this.#scope = scope;
    this.#render = render;
    // Only an index that ran discovery itself knows all that was read for it.
    const targetIndex =
      previous && (previous.#ranDiscovery ? previous : (previous.#earlier?.targetIndex ?? previous));
    const changed = targetIndex && snapshot.changedSince(targetIndex.#snapshot);
    this.#earlier = targetIndex && changed && { targetIndex, changed };
  }

  discovery(): Promise<Discovery> {
    const explorer = {
      snapshot: this.#watched,
      catalog: this.catalog,
      config: this.#scope.config,
      listings: () => {
        // They are not read through the watched view, since a new image in a kustomization changes no listing.
        this.#readListings = true;
        return Listings.of(this.#snapshot);
      },
      sourceOf: (target: Target) => {
        this.#listed.add(target);
        return this.source(target);
      },
      render: (target: Target) => {
        this.#rendered.add(target);
        return this.#render(target);
      },
    };
    return (this.#discovery ??= this.#inherited().then((reused) => {
      this.#ranDiscovery = !reused;
      return reused?.discovery ?? uncancellable(() => discover(explorer, this.#scope.live ?? []));
    }));
  }

  async source(target: Target): Promise<Source> {
    return (await this.#inherited())?.sources.get(target) ?? this.#walk(target);
  }

  /** Of every target. */
  sources(): Promise<Map<Target, Source>> {
    return (this.#sources ??= this.discovery().then(({ targets }) => this.#sourcesOf(targets)));
  }

  async #sourcesOf(targets: Iterable<Target>): Promise<Map<Target, Source>> {
    const kept = (await this.#inherited())?.sources;
    const pairs = Array.from(
      targets,
      async (target) => [target, kept?.get(target) ?? (await this.#walk(target))] as const,
    );
    return new Map(await Promise.all(pairs));
  }

  #walk(target: Target): Promise<Source> {
    let source = this.#byTarget.get(target);
    if (source) return source;
    const owner = target.declaration?.valueSource.owner;
    const key = JSON.stringify([
      target.id,
      target.recipes,
      target.namespace,
      target.destination,
      target.cluster?.variables,
      target.configMaps,
      owner && ('file' in owner ? owner.file.path : owner.unit),
    ]);
    source =
      this.#byDefinition.get(key) ??
      targetSource(target, {
        snapshot: this.#snapshot.watched(),
        catalog: this.catalog,
        config: this.#scope.config,
      });
    this.#byDefinition.set(key, source);
    this.#byTarget.set(target, source);
    return source;
  }

  #inherited(): Promise<ReusedIndex | undefined> {
    return (this.#reused ??= this.#inherit());
  }

  /** Undefined where the change could alter which targets there are. */
  async #inherit(): Promise<ReusedIndex | undefined> {
    if (!this.#earlier) return undefined;
    const { targetIndex, changed } = this.#earlier;
    if (!(await this.#snapshot.hasSameTreeAs(targetIndex.#snapshot, changed))) return undefined;
    // These come first: what the catalog has read is known only once every source has asked it.
    const all = await targetIndex.sources();
    if (await targetIndex.#watched.wouldReadOtherwise(this.#snapshot, changed)) return undefined;
    for (const file of targetIndex.#readListings ? [...changed].filter(isKustomizationFile) : []) {
      const [old, current] = await Promise.all([
        listingOf(targetIndex.#snapshot, file),
        listingOf(this.#snapshot, file),
      ]);
      if (!isDeepStrictEqual(old, current)) return undefined;
    }
    this.catalog.takeOver(targetIndex.catalog);

    const isStale = ({ inputs }: Source): boolean => inputs.dependOnAny(changed);
    for (const target of targetIndex.#listed) {
      const old = all.get(target) ?? (await targetIndex.#walk(target));
      if (!isStale(old)) continue;
      if (targetIndex.#rendered.has(target)) return undefined;
      const { files } = (await this.#walk(target)).inputs;
      if (new Set(files.keys()).symmetricDifference(old.inputs.files).size > 0) return undefined;
    }
    return {
      discovery: await targetIndex.discovery(),
      sources: new Map(all.entries().filter(([, source]) => !isStale(source))),
    };
  }
}

import { posix } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Snapshot } from '../git/snapshot.ts';
import type { Config } from '../model/config.ts';
import { ProvisoError } from '../model/errors.ts';
import type { Target } from '../model/target.ts';
import { quoted } from '../model/words.ts';
import { discover, type Discovery, type Origin } from './discover.ts';
import { Inputs } from './inputs.ts';
import { kustomizationsIn } from './kustomize-graph.ts';
import { kustomizeSource } from './kustomize.ts';
import { plainSource } from './plain.ts';
import { Rendering } from './rendering.ts';
import type { Source } from './source.ts';

const renderings = new LRUCache<string, Rendering, () => Promise<Rendering>>({
  max: 2000,
  maxSize: 16_000_000,
  sizeCalculation: (rendering) => rendering.size,
  ignoreFetchAbort: true,
  fetchMethod: (_key, _stale, { context: render }) => render(),
});

/** What one version of the repository deploys: its targets, their files and their objects. */
export class Layout {
  readonly snapshot: Snapshot;
  readonly config: Config;
  readonly origin: Origin;
  readonly #sources = new Map<string, Promise<Source>>();
  #discovery: Promise<Discovery> | undefined;

  constructor(snapshot: Snapshot, config: Config, origin: Origin) {
    this.snapshot = snapshot;
    this.config = config;
    this.origin = origin;
  }

  /** Other files under the same configuration: a change cannot alter its own judge. */
  at(snapshot: Snapshot): Layout {
    return new Layout(snapshot, this.config, this.origin);
  }

  discovery(): Promise<Discovery> {
    return (this.#discovery ??= discover(this.snapshot, this.config.targets, this.origin));
  }

  async targets(): Promise<Target[]> {
    return (await this.discovery()).targets;
  }

  async target(name: string): Promise<Target> {
    const target = (await this.targets()).find((one) => one.name === name);
    if (target) return target;
    throw new ProvisoError('not-found', `there is no target ${quoted(name)}`);
  }

  source(target: Target): Promise<Source> {
    const key = JSON.stringify(target);
    const source = this.#sources.get(key) ?? openSource(target, new Inputs(this.snapshot));
    this.#sources.set(key, source);
    return source;
  }

  /** The targets that are made from any of these files. */
  async reachedBy(paths: Iterable<string>): Promise<Target[]> {
    const wanted = new Set(paths);
    const targets = await this.targets();
    const sources = await Promise.all(targets.map((target) => this.source(target)));
    return targets.filter((_, index) => sources[index]?.inputs.includeAny(wanted));
  }

  /** Throws a ProvisoError that names the cause when the target cannot be rendered. */
  async render(target: Target): Promise<Rendering> {
    const source = await this.source(target);
    if (source.inputs.problem !== undefined) throw new ProvisoError('bad-yaml', source.inputs.problem);
    const key = JSON.stringify([target, source.inputs.digest()]);
    const context = async (): Promise<Rendering> => new Rendering(await source.build(), target.namespace);
    return renderings.forceFetch(key, { context });
  }
}

async function openSource(target: Target, inputs: Inputs): Promise<Source> {
  let source: Source = {
    inputs,
    build: async () => [],
    files: async () => ({ kind: 'plain', manifests: [] }),
  };
  await inputs.attempt(target.path, async () => {
    const folder = await inputs.follow(target.path);
    if (folder?.type !== 'folder') {
      throw new ProvisoError('not-found', `its folder ${quoted(target.path)} is not in the repository`);
    }
    const isKustomize = (await kustomizationsIn(inputs.snapshot, folder.path)).length > 0;
    const names = (await inputs.snapshot.list(folder.path)).map(({ path }) => posix.basename(path));
    const overrides = names.find((name) => name === 'Chart.yaml' || name.startsWith('.argocd-source'));
    const unsupported = target.unsupported ?? (overrides && `its folder has ${quoted(overrides)}`);
    source = await (isKustomize ? kustomizeSource(folder, inputs) : plainSource(target, folder, inputs));
    if (unsupported) throw new ProvisoError('forbidden', `${unsupported}, which Proviso does not render`);
  });
  return source;
}

import { posix } from 'node:path';
import type { Entry, Snapshot } from '../../git/snapshot.ts';
import { type ValueSource, within } from '../../model/source.ts';
import { CannotRender } from '../../model/unknown.ts';
import { redact } from '../../redact/redact.ts';
import { isRemoteReference } from '../../remote/kustomize-address.ts';
import { shownAddress } from '../../remote/address.ts';
import { ProvisoError } from '../../util/errors.ts';
import { isInside } from '../../util/file-paths.ts';
import { isObject, type Json, type JsonObject, listAt, objectAt, stringAt } from '../../util/json.ts';
import { clipped, quoted } from '../../util/words.ts';
import { parseYaml } from '../../yaml/parse.ts';
import { readYaml } from '../documents.ts';
import type { Inputs } from '../inputs.ts';
import type { Source } from '../source.ts';
import { inflatedChart, isChartGenerator } from './helm-charts.ts';
import { encryptedObjects, type EncryptedObjects, isKsops } from './ksops.ts';
import {
  isInline,
  keyFor,
  lowerKeys,
  pluginReferencesOf,
  type Reference,
  referencesOf,
  type Role,
} from './references.ts';

export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** One kustomization, with the parts of it that Kustomize cannot be left to run: they need a network, Helm or a key. */
export interface Layer {
  folder: string;
  /** The path of its file, which need not exist where a controller makes it. */
  path: string;
  written: JsonObject;
  remotes: Reference[];
  charts: Source[];
  encrypted: EncryptedObjects[];
  /** The entries of `generators` and `resources` that those stand for, each with the inline entries left in its place. */
  replaced: Map<string, string[]>;
  /** Its own, or else that of the nearest kustomization that includes it. A chart is rendered for this one. */
  namespace: string | undefined;
}

export interface KustomizeGraph {
  /** Each list runs from the target inward. */
  kustomizations: Entry[];
  layers: Layer[];
  patches: Entry[];
  manifests: Entry[];
  data: Entry[];
  /** Whether a file lies outside the folder of the kustomization that names it. */
  leavesRoot: boolean;
  /** Whether a plugin's settings are built or downloaded, so that the files which they name were not followed. */
  hasUnseenPlugins: boolean;
  /** A component is a part of other kustomizations, and cannot stand alone. */
  isComponent: boolean;
  /** Whether a name may be put together from parts. */
  mayRename: boolean;
}

export interface WalkOptions {
  /** What a controller adds to the kustomization, or all of it where the folder has none. */
  added?: JsonObject | undefined;
  /** That of the kustomization that includes this one. */
  namespace?: string | undefined;
  /** What Helm gets beside each chart's own settings. It is asked for only where there is a chart. */
  helmFlags?: (() => Promise<string[]>) | undefined;
  /** Files that a plugin has Helm write before it runs Kustomize, by path. */
  written?: ReadonlyMap<string, Source> | undefined;
}

const RENAMING_KEY = /^(?:name(?:prefix|suffix)|replacements|vars|generators|transformers|helm.*)$/;

export async function kustomizationsIn(snapshot: Snapshot, folder: string): Promise<Entry[]> {
  const entries = await Promise.all(
    KUSTOMIZATION_NAMES.map((name) => snapshot.entry(posix.join(folder, name))),
  );
  return entries.filter((entry) => entry !== undefined);
}

/** Follows every reference of a kustomization, to know its files without running Kustomize. It downloads nothing. */
export async function walkKustomization(
  root: string,
  inputs: Inputs,
  options: WalkOptions = {},
): Promise<KustomizeGraph> {
  const { added } = options;
  const graph: KustomizeGraph = {
    kustomizations: [],
    layers: [],
    patches: [],
    manifests: [],
    data: [],
    leavesRoot: false,
    hasUnseenPlugins: false,
    isComponent: false,
    mayRename: false,
  };
  const visited = new Map<string, { namespace: string | undefined; inheritsIt: boolean }>();
  let inheritingCharts = 0;

  async function visitFolder(folder: string, inherited: string | undefined): Promise<void> {
    const earlier = visited.get(folder);
    if (earlier?.inheritsIt && earlier.namespace !== inherited)
      throw new CannotRender(
        'not-rendered',
        `the charts of ${quoted(folder)} are included for two namespaces`,
      );
    if (earlier) return;
    const [visit, before] = [{ namespace: inherited, inheritsIt: false }, inheritingCharts];
    visited.set(folder, visit);
    const found = await kustomizationsIn(inputs.snapshot, folder);
    const fromController = folder === root ? added : undefined;
    if (found.length === 0 && !fromController)
      throw new ProvisoError('not-found', `${quoted(folder)} has no kustomization.yaml`);
    const layer: Layer = {
      folder,
      path: found[0]?.path ?? posix.join(folder, 'kustomization.yaml'),
      written: {},
      remotes: [],
      charts: [],
      encrypted: [],
      replaced: new Map(),
      namespace: stringAt(fromController, 'namespace') || inherited,
    };
    graph.layers.push(layer);
    // Kustomize refuses a folder with several, and must see them all to do so.
    for (const { path } of found) {
      const entry = await inputs.follow(path);
      if (entry?.type !== 'file') continue;
      graph.kustomizations.push(entry);
      await inputs.attempt(folder, async () => {
        const file = await readYaml(inputs.snapshot, entry);
        layer.written = objectAt(file.documents.find(({ value }) => value !== null)?.value) ?? {};
        if (folder === root) graph.isComponent = layer.written.kind === 'Component';
        if (!fromController?.namespace) layer.namespace = stringAt(layer.written, 'namespace') || inherited;
        for (const [document, { value }] of file.documents.entries()) {
          await visitKustomization(value, layer, path);
          const key = keyFor(value, 'helmCharts');
          const globals = objectAt(value, keyFor(value, 'helmGlobals'));
          for (const [index, chart] of listAt(value, key).entries()) {
            const place = within({ owner: { file, document }, path: [] }, key, index);
            await inputs.attempt(folder, () =>
              visitChart({ ...globals, ...objectAt(chart) }, place, layer, true),
            );
          }
        }
      });
    }
    if (fromController) await visitKustomization(fromController, layer, 'its controller');
    visit.inheritsIt = inheritingCharts > before && !layer.written.namespace;
  }

  async function visitKustomization(written: Json, layer: Layer, from: string): Promise<void> {
    const kustomization = lowerKeys(written);
    graph.mayRename ||=
      isObject(kustomization) && Object.keys(kustomization).some((key) => RENAMING_KEY.test(key));
    for (const reference of referencesOf(kustomization)) {
      const [role, text] = reference;
      graph.hasUnseenPlugins ||= isPlugin(role) && isRemoteReference(text);
      if (isRemoteReference(text) && !isInline(text)) layer.remotes.push(reference);
      else await inputs.attempt(undefined, () => follow(reference, layer, from));
    }
  }

  async function follow([role, reference]: Reference, layer: Layer, from: string): Promise<void> {
    if (role !== 'resource' && role !== 'component' && isInline(reference)) {
      const configs = isPlugin(role) ? parseYaml(reference, from) : [];
      return visitPlugins([role, reference], configs, () => null, layer, from);
    }
    if (isRemoteReference(reference))
      throw new CannotRender(
        'not-fetched',
        `${quoted(shownAddress(reference))} was not fetched: a plugin's settings in ${quoted(from)} name it`,
      );
    const chart = role === 'resource' && options.written?.get(posix.join(layer.folder, reference));
    if (chart) {
      layer.charts.push(chart);
      layer.replaced.set(reference, []);
      return;
    }
    const entry = reference.startsWith('/') ? undefined : await inputs.follow(`${layer.folder}/${reference}`);
    if (!entry)
      throw new ProvisoError(
        'not-found',
        `${quoted(from)} refers to ${quoted(clipped(redact(reference), 200))}, which is not in the repository`,
      );
    if (entry.type === 'folder') {
      graph.hasUnseenPlugins ||= isPlugin(role);
      return visitFolder(entry.path, layer.namespace);
    }
    graph.leavesRoot ||= !isInside(entry.path, layer.folder);
    if (role === 'data') graph.data.push(entry);
    if (role === 'resource') graph.manifests.push(entry);
    if (role === 'patch') graph.patches.push(entry);
    if (!isPlugin(role)) return;
    const file = await readYaml(inputs.snapshot, entry);
    const placeOf = (document: number): ValueSource => ({ owner: { file, document }, path: [] });
    await visitPlugins([role, reference], file.documents, placeOf, layer, entry.path);
  }

  async function visitPlugins(
    [role, reference]: Reference,
    configs: readonly { value: Json }[],
    placeOf: (document: number) => ValueSource | null,
    layer: Layer,
    from: string,
  ): Promise<void> {
    const left: Json[] = [];
    for (const [document, { value }] of configs.entries()) {
      if (role === 'generator' && isKsops(value))
        layer.encrypted.push(await encryptedObjects(value, layer.folder, from, inputs));
      else if (role === 'generator' && isChartGenerator(value))
        await visitChart(value, placeOf(document), layer, false);
      else {
        left.push(value);
        for (const inner of pluginReferencesOf(lowerKeys(value)))
          await inputs.attempt(undefined, () => follow(inner, layer, from));
      }
    }
    if (left.length < configs.length)
      layer.replaced.set(
        reference,
        left.flatMap((value) => (value === null ? [] : JSON.stringify(value))),
      );
  }

  async function visitChart(
    entry: JsonObject,
    place: ValueSource | null,
    layer: Layer,
    inherits: boolean,
  ): Promise<void> {
    if (inherits && !entry.namespace) inheritingCharts++;
    const flags = (await options.helmFlags?.()) ?? [];
    const namespace = inherits ? layer.namespace : undefined;
    layer.charts.push(await inflatedChart(entry, place, { folder: layer.folder, namespace, flags }, inputs));
  }

  await inputs.attempt(root, () => visitFolder(root, options.namespace));
  return graph;
}

function isPlugin(role: Role): boolean {
  return role === 'generator' || role === 'plugin';
}

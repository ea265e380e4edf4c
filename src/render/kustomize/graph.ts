import { posix } from 'node:path';
import type { Entry, Snapshot } from '../../git/snapshot.ts';
import { ProvisoError } from '../../util/errors.ts';
import { isInside } from '../../util/file-paths.ts';
import { isObject, type Json, listAt, stringAt, stringsAt } from '../../util/json.ts';
import { redact } from '../../redact/redact.ts';
import { clipped, quoted } from '../../util/words.ts';
import { parseYaml } from '../../yaml/parse.ts';
import { readYaml } from '../documents.ts';
import type { Inputs } from '../inputs.ts';

export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export interface KustomizeGraph {
  /** Each list runs from the target inward. */
  kustomizations: Entry[];
  patches: Entry[];
  manifests: Entry[];
  data: Entry[];
  /** Whether a file lies outside the folder of the kustomization that names it, which only Flux allows. */
  leavesRoot: boolean;
  /** A component is a part of other kustomizations, and cannot stand alone. */
  isComponent: boolean;
  /** Whether a name may be put together from parts. */
  mayRename: boolean;
}

const REFERRING_KEY =
  /^(?:resources|bases|components|crds|configurations|openapi|patches.*|.*generators?|transformers|validators|replacements|.*paths?|files|envs?)$/;

const RENAMING_KEY = /^(?:name(?:prefix|suffix)|replacements|vars|generators|transformers|helm.*)$/;

type Role = 'resource' | 'patch' | 'plugin' | 'data';

export async function kustomizationsIn(snapshot: Snapshot, folder: string): Promise<Entry[]> {
  const entries = await Promise.all(
    KUSTOMIZATION_NAMES.map((name) => snapshot.entry(posix.join(folder, name))),
  );
  return entries.filter((entry) => entry !== undefined);
}

/**
 * Follows every reference of a kustomization, to know its files without running Kustomize. `added` holds
 * what a controller adds to it, or all of it where the folder has none.
 */
export async function walkKustomization(root: string, inputs: Inputs, added?: Json): Promise<KustomizeGraph> {
  const graph: KustomizeGraph = {
    kustomizations: [],
    patches: [],
    manifests: [],
    data: [],
    leavesRoot: false,
    isComponent: false,
    mayRename: false,
  };
  const visited = new Set<string>();
  let hasBuiltPlugins = false;

  async function visitFolder(folder: string): Promise<void> {
    if (visited.has(folder)) return;
    visited.add(folder);
    const found = await kustomizationsIn(inputs.snapshot, folder);
    if (found.length === 0 && (folder !== root || added === undefined))
      throw new ProvisoError('not-found', `${quoted(folder)} has no kustomization.yaml`);
    // Kustomize refuses a folder with several, and must see them all to do so.
    for (const { path } of found) {
      const entry = await inputs.follow(path);
      if (entry?.type !== 'file') continue;
      graph.kustomizations.push(entry);
      await inputs.attempt(folder, async () => {
        const { documents } = await readYaml(inputs.snapshot, entry);
        if (folder === root)
          graph.isComponent = documents.some(({ value }) => stringAt(value, 'kind') === 'Component');
        for (const { value } of documents) await visitKustomization(value, folder, path);
      });
    }
  }

  function visitKustomization(written: Json, folder: string, from: string): Promise<void> {
    const kustomization = lowerKeys(written);
    graph.mayRename ||=
      isObject(kustomization) && Object.keys(kustomization).some((key) => RENAMING_KEY.test(key));
    return visitAll(referencesOf(kustomization), folder, from);
  }

  async function visitAll(references: [Role, string][], folder: string, from: string): Promise<void> {
    for (const [role, reference] of references) {
      await inputs.attempt(undefined, () => visit(role, reference, folder, from));
    }
  }

  async function visit(role: Role, reference: string, folder: string, from: string): Promise<void> {
    if (role !== 'resource' && /\n|^\s*[{[]/.test(reference)) {
      const inline = role === 'plugin' ? parseYaml(reference, from) : [];
      return visitAll(
        inline.flatMap(({ value }) => pluginReferencesOf(lowerKeys(value))),
        folder,
        from,
      );
    }
    const isRemote = /:\/\/|^git@|^github\.com[:/]/.test(reference);
    const entry =
      isRemote || reference.startsWith('/') ? undefined : await inputs.follow(`${folder}/${reference}`);
    if (!entry) {
      const why = isRemote ? 'is remote, and Proviso does not fetch it' : 'is not in the repository';
      throw new ProvisoError(
        'not-found',
        `${quoted(from)} refers to ${quoted(clipped(redact(reference), 200))}, which ${why}`,
      );
    }
    if (entry.type === 'folder') {
      hasBuiltPlugins ||= role === 'plugin';
      return visitFolder(entry.path);
    }
    graph.leavesRoot ||= !isInside(entry.path, folder);
    if (role === 'data') graph.data.push(entry);
    if (role === 'resource') graph.manifests.push(entry);
    if (role === 'patch') graph.patches.push(entry);
    if (role !== 'plugin' || visited.has(entry.path)) return;
    visited.add(entry.path);
    const { documents } = await readYaml(inputs.snapshot, entry);
    await visitAll(
      documents.flatMap(({ value }) => pluginReferencesOf(lowerKeys(value))),
      folder,
      entry.path,
    );
  }

  await inputs.attempt(root, async () => {
    await visitFolder(root);
    if (added !== undefined) await visitKustomization(added, root, 'its controller');
  });
  // What a built plugin reads cannot be known beforehand, so it must stay under Kustomize's own restriction.
  return { ...graph, leavesRoot: graph.leavesRoot && !hasBuiltPlugins };
}

function referencesOf(kustomization: Json): [Role, string][] {
  const strings = (...keys: string[]): string[] => keys.flatMap((key) => stringsAt(kustomization, key));
  const items = (...keys: string[]): Json[] => keys.flatMap((key) => listAt(kustomization, key));
  return [
    ...withRole('patch', [
      ...items('patches', 'patchesjson6902').flatMap(pathOf),
      ...strings('patches', 'patchesstrategicmerge'),
    ]),
    // Components are applied after resources, so they win over them.
    ...withRole('resource', strings('resources', 'bases', 'components').toReversed()),
    ...withRole('plugin', strings('generators', 'transformers', 'validators')),
    ...withRole('data', [
      ...strings('crds', 'configurations'),
      ...items('replacements').flatMap(pathOf),
      ...(isObject(kustomization) ? pathOf(kustomization.openapi) : []),
      ...items('configmapgenerator', 'secretgenerator').flatMap(generatorFilesOf),
    ]),
  ];
}

/** The files that the configuration of a built-in generator or transformer names. */
function pluginReferencesOf(config: Json): [Role, string][] {
  return [
    ...withRole('patch', [...pathOf(config), ...stringsAt(config, 'paths')]),
    ...withRole('data', [
      ...generatorFilesOf(config),
      ...listAt(config, 'replacements').flatMap(pathOf),
      ...[stringAt(config, 'targetfilepath') ?? []].flat(),
    ]),
  ];
}

function generatorFilesOf(generator: Json): string[] {
  const files = stringsAt(generator, 'files').map((file) => file.slice(file.indexOf('=') + 1));
  return [...files, ...stringsAt(generator, 'envs'), ...[stringAt(generator, 'env') ?? []].flat()];
}

function pathOf(item: Json | undefined): string[] {
  const path = stringAt(item, 'path');
  return path ? [path] : [];
}

function withRole(role: Role, references: string[]): [Role, string][] {
  return references.map((reference) => [role, reference]);
}

// Kustomize matches the names of its fields without regard to case.
function lowerKeys(value: Json): Json {
  if (Array.isArray(value)) return value.map(lowerKeys);
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(
    ([key, child]) => [key.toUpperCase().toLowerCase(), lowerKeys(child ?? null)] as const,
  );
  const lowered = Object.fromEntries(entries);
  const twice = entries.find(([key, child]) => lowered[key] !== child && REFERRING_KEY.test(key));
  if (twice)
    throw new ProvisoError('bad-yaml', `a kustomization has ${quoted(twice[0])} twice, in different case`);
  return lowered;
}

import { ProvisoError } from '../../util/errors.ts';
import { isObject, type Json, listAt, stringAt, stringsAt } from '../../util/json.ts';
import { quoted } from '../../util/words.ts';

/** A component or a plugin may alter any object, while a resource only brings its own. */
export type Role = 'resource' | 'component' | 'patch' | 'generator' | 'plugin' | 'data';

export type Reference = [Role, string];

const REFERRING_KEY =
  /^(?:resources|bases|components|crds|configurations|openapi|patches.*|.*generators?|transformers|validators|replacements|helmcharts|.*paths?|files|envs?)$/;

/** Takes a kustomization with its keys in lower case. */
export function referencesOf(kustomization: Json): Reference[] {
  const strings = (...keys: string[]): string[] => keys.flatMap((key) => stringsAt(kustomization, key));
  const items = (...keys: string[]): Json[] => keys.flatMap((key) => listAt(kustomization, key));
  return [
    ...withRole('patch', [
      ...items('patches', 'patchesjson6902').flatMap(pathOf),
      ...strings('patches', 'patchesstrategicmerge'),
    ]),
    // Components are applied after resources, so they win over them.
    ...withRole('component', strings('components').toReversed()),
    ...withRole('resource', strings('resources', 'bases').toReversed()),
    ...withRole('generator', strings('generators')),
    ...withRole('plugin', strings('transformers', 'validators')),
    ...withRole('data', [
      ...strings('crds', 'configurations'),
      ...items('replacements').flatMap(pathOf),
      ...(isObject(kustomization) ? pathOf(kustomization.openapi) : []),
      ...items('configmapgenerator', 'secretgenerator').flatMap(generatorFilesOf),
    ]),
  ];
}

/** The files that the configuration of a built-in generator or transformer names. */
export function pluginReferencesOf(config: Json): Reference[] {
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

function withRole(role: Role, references: string[]): Reference[] {
  return references.map((reference) => [role, reference]);
}

/** Kustomize matches the names of its fields without regard to case. */
export function lowerKeys(value: Json): Json {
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

/** An object's own key for a field, in whatever case it is written. */
export function keyFor(object: Json | undefined, name: string): string {
  const keys = isObject(object) ? Object.keys(object) : [];
  return keys.find((key) => key.toLowerCase() === name.toLowerCase()) ?? name;
}

export function isInline(reference: string): boolean {
  return /\n|^\s*[{[]/.test(reference);
}

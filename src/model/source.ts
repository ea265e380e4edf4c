import { type Json, type JsonPath, stringAt, valueAt } from './json.ts';
import type { YamlDocument } from './yaml.ts';

export interface SourceFile {
  path: string;
  text: string;
  documents: readonly YamlDocument[];
}

export interface KustomizeFiles {
  kind: 'kustomize';
  /** The target's own first, then those that it includes: the order in which they win. */
  kustomizations: SourceFile[];
  patches: SourceFile[];
  manifests: SourceFile[];
}

/** What a target is made of, as a writer needs to know it. */
export type SourceFiles = KustomizeFiles | { kind: 'plain'; manifests: SourceFile[] };

/** A document stands for itself, or for its items if it is a `List`. */
export function itemsOf(value: Json): { value: Json; path: JsonPath }[] {
  const items = valueAt(value, 'items');
  if (!stringAt(value, 'kind')?.endsWith('List') || !Array.isArray(items)) return [{ value, path: [] }];
  return items.map((item, index) => ({ value: item, path: ['items', index] }));
}

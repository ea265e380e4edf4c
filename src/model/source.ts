import { type Json, type JsonObject, type JsonPath, stringAt, valueAt } from '../util/json.ts';
import type { KubeObject } from '../kube/object.ts';
import type { GitFolder } from './remote.ts';
import type { YamlDocument } from '../yaml/parse.ts';

export interface TextFile {
  path: string;
  text: string;
}

export interface SourceFile extends TextFile {
  documents: readonly YamlDocument[];
}

/** A target's own objects, or with `release`, those of one HelmRelease among them. */
export interface RenderUnitRef {
  target: string;
  release?: string | undefined;
}

/** Where a value can be edited: in a file, or in an object that some target renders. */
export interface ValueSource {
  owner: { file: SourceFile; document: number } | { unit: RenderUnitRef; object: KubeObject };
  path: JsonPath;
  /** The value there is a string, and the YAML in it is meant. */
  isText?: boolean;
}

export function within(valueSource: ValueSource, ...path: JsonPath): ValueSource {
  return { ...valueSource, path: [...valueSource.path, ...path] };
}

export function fileValueSource(file: SourceFile): ValueSource {
  const document = Math.max(
    0,
    file.documents.findIndex(({ value }) => value !== null),
  );
  return { owner: { file, document }, path: [] };
}

/** One source of a chart's values. */
export type ValueLayer =
  | { kind: 'values'; values: JsonObject; valueSource: ValueSource | null }
  /** Argo CD's `parameters`, and Flux's `targetPath`: what `--set` takes. */
  | { kind: 'parameters'; parameters: JsonObject[]; valueSource: ValueSource | null };

export type ChartRef =
  | { kind: 'local'; path: string }
  | { kind: 'remote'; url: string; name: string; version: string }
  | ({ kind: 'git' } & GitFolder)
  | { kind: 'elsewhere'; reason: string };

export interface Release {
  name: string;
  namespace: string;
  chart: ChartRef;
  /** The lowest first. The chart's own defaults are below them all. */
  layers: ValueLayer[];
  versionSource: ValueSource | null;
  flags: string[];
}

export interface KustomizeFiles {
  kind: 'kustomize';
  folder: string;
  /** What the controller lays over the kustomization. Argo CD writes an image there as one string. */
  overrides: { valueSource: ValueSource; imagesAsText: boolean }[];
  /** The target's own first, if it has one, then those that it includes: the order in which they win. */
  kustomizations: SourceFile[];
  /** Flux makes a kustomization for a folder that has none. */
  isGenerated: boolean;
  patches: SourceFile[];
  manifests: SourceFile[];
  /** The files that generators read. */
  data: TextFile[];
  /** Those of `helmCharts`. */
  charts: HelmFiles[];
}

export interface HelmFiles {
  kind: 'helm';
  release: Release;
  /** Empty where the chart cannot be had. */
  defaults: JsonObject;
  defaultsSource: ValueSource | null;
  /** The paths that templates read, which `values.yaml` need not list. */
  references: JsonPath[];
  /** The files that the templates of a chart in this repository may read. */
  data: TextFile[];
}

/** What a target is made of, as a writer needs to know it. */
export type SourceFiles =
  | KustomizeFiles
  | HelmFiles
  | { kind: 'plain'; folder: string; manifests: SourceFile[] }
  | { kind: 'variables'; valueSources: ValueSource[] };

/** A document stands for itself, or for its items if it is a `List`. */
export function itemsOf(value: Json): { value: Json; path: JsonPath }[] {
  const items = valueAt(value, 'items');
  if (!stringAt(value, 'kind')?.endsWith('List') || !Array.isArray(items)) return [{ value, path: [] }];
  return items.map((item, index) => ({ value: item, path: ['items', index] }));
}

/** For objects that are in no file here, so that only what a controller lays over them can be edited. */
export function overridesAlone(overrides: KustomizeFiles['overrides']): KustomizeFiles {
  return {
    kind: 'kustomize',
    folder: '',
    overrides,
    isGenerated: false,
    kustomizations: [],
    patches: [],
    manifests: [],
    data: [],
    charts: [],
  };
}

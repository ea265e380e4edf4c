import type { Snapshot } from '../git/snapshot.ts';
import type { ValueSource, Release, SourceFiles } from '../model/source.ts';
import type { Doubt } from '../model/unknown.ts';
import type { Catalog } from './catalog.ts';
import type { Inputs } from './inputs.ts';
import type { Chunk } from './rendering.ts';

/** What a chart may ask about the cluster that it is rendered for. */
export interface Capabilities {
  kubeVersion: string;
  apiVersions: string[];
}

export interface BuildContext {
  /** Undefined where no cluster can be read. */
  capabilities(): Promise<Capabilities | undefined>;
  /** Throws unless charts may be fetched from there. */
  assertTrusted(url: string): Promise<void>;
}

/** What a source may look at while it follows its references. */
export interface SourceContext {
  snapshot: Snapshot;
  catalog: Catalog;
}

/** Files at one commit, and the way to turn them into objects. */
export interface Source {
  inputs: Inputs;
  /** With the content of the inputs, all that decides the result. */
  settings: unknown;
  releases: Release[];
  /** The fields of other objects that it takes values from. */
  valueSources: ValueSource[];
  /** Inputs that Proviso does not have, and that could change any part of the result. */
  doubts: Doubt[];
  /** Whether the name of each of its objects stands, whole, in its settings or in a file that a search covers. */
  spellsOutNames: boolean;
  build(context: BuildContext): Promise<Chunk[]>;
  /** Where a writer may look for a value, the winning place first. */
  files(context: BuildContext): Promise<SourceFiles[]>;
}

export function emptySource(inputs: Inputs): Source {
  return {
    inputs,
    settings: null,
    releases: [],
    valueSources: [],
    doubts: [],
    spellsOutNames: false,
    build: async () => [],
    files: async () => [],
  };
}

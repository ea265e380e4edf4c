import type { SourceFiles } from '../model/source.ts';
import type { Inputs } from './inputs.ts';
import type { Chunk } from './rendering.ts';

/** One target's files at one commit, and the way to turn them into objects. */
export interface Source {
  inputs: Inputs;
  build(): Promise<Chunk[]>;
  /** The files in which a writer may look for a value. */
  files(): Promise<SourceFiles>;
}

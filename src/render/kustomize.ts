import type { Entry } from '../git/snapshot.ts';
import { ProvisoError } from '../model/errors.ts';
import { redact, REDACTED } from '../model/redact.ts';
import type { SourceFile } from '../model/source.ts';
import { clipped } from '../model/words.ts';
import { parseYaml } from '../model/yaml.ts';
import { objectsIn, readYaml } from './documents.ts';
import type { Inputs } from './inputs.ts';
import { type KustomizeGraph, walkKustomization } from './kustomize-graph.ts';
import type { Chunk } from './rendering.ts';
import { runRenderer } from './sandbox.ts';
import type { Source } from './source.ts';

export async function kustomizeSource(folder: Entry, inputs: Inputs): Promise<Source> {
  const graph = await walkKustomization(folder.path, inputs);
  const read = (entries: Entry[]): Promise<SourceFile[]> =>
    Promise.all(entries.map((entry) => readYaml(inputs.snapshot, entry)));
  return {
    inputs,
    build: () => build(folder.path, inputs, graph),
    files: async () => ({
      kind: 'kustomize',
      kustomizations: await read(graph.kustomizations),
      patches: await read(graph.patches),
      manifests: await read(graph.manifests),
    }),
  };
}

async function build(folder: string, inputs: Inputs, graph: KustomizeGraph): Promise<Chunk[]> {
  const { status, stdout, stderr } = await runRenderer('kustomize', ['build', `./${folder}`], inputs);
  if (status !== 0) {
    // Our own reader names the file and line of a syntax error, which Kustomize often does not.
    for (const entry of [...graph.manifests, ...graph.patches]) await readYaml(inputs.snapshot, entry);
    throw new ProvisoError('bad-yaml', `kustomize build failed: ${await safeComplaint(stderr, inputs)}`);
  }
  const source = `the output of kustomize build ${folder}`;
  // Kustomize indents every line of a scalar, so a marker at the margin always starts a document.
  return stdout
    .toString()
    .split(/(?<=\n)---\n/)
    .map((text) => ({ text, parse: () => objectsIn(parseYaml(text, source), source) }));
}

/** Kustomize quotes its input in errors, so where that input holds a Secret, the quotations go. */
async function safeComplaint(stderr: string, inputs: Inputs): Promise<string> {
  const complaint = stderr.replace(/^# Warning.*\n/gm, '').replace(/^Error: /, '');
  const contents = await Promise.all([...inputs.files.values()].map((entry) => inputs.snapshot.bytes(entry)));
  if (!contents.some((bytes) => /\bSecret\b|secretGenerator/i.test(bytes.toString()))) {
    return clipped(redact(complaint), 600);
  }
  const [firstLine = ''] = complaint.split('\n');
  const withoutData = firstLine.replace(
    /(?:map)?[[{"`].*|(?<=invalid literal source |env source files: |key name ).*/,
    REDACTED,
  );
  return clipped(redact(withoutData), 600);
}

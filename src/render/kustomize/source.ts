import { posix } from 'node:path';
import type { Entry } from '../../git/snapshot.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { type JsonObject, objectAt } from '../../util/json.ts';
import { redact, REDACTED } from '../../redact/redact.ts';
import type { KustomizeFiles, SourceFile } from '../../model/source.ts';
import { clipped } from '../../util/words.ts';
import { chunkOf, documentsOf, MANIFEST, readYaml } from '../documents.ts';
import type { Inputs } from '../inputs.ts';
import { kustomizationsIn, walkKustomization } from './graph.ts';
import { type MadeFiles, mayHoldSecret, runRenderer } from '../sandbox.ts';
import { emptySource, type Source } from '../source.ts';

/** What a controller does to a kustomization before it builds it. */
export interface Overrides {
  /** Gets an empty kustomization where the folder has none. */
  apply(kustomization: JsonObject): JsonObject;
  valueSources: KustomizeFiles['overrides'];
  mayLeaveRoot: boolean;
}

export async function kustomizeSource(
  folder: string,
  inputs: Inputs,
  overrides?: Overrides,
): Promise<Source> {
  const { snapshot } = inputs;
  const [own] = await kustomizationsIn(snapshot, folder);
  const added = overrides?.apply({});
  const graph = await walkKustomization(folder, inputs, added);
  const read = (entries: Entry[]): Promise<SourceFile[]> =>
    Promise.all(entries.map((entry) => readYaml(snapshot, entry)));

  async function made(): Promise<MadeFiles> {
    if (!overrides || Object.keys(added ?? {}).length === 0) return new Map();
    const [file] = own ? await read(graph.kustomizations.slice(0, 1)) : [];
    const written = objectAt(file?.documents.find(({ value }) => value !== null)?.value);
    return new Map([
      [own?.path ?? posix.join(folder, 'kustomization.yaml'), JSON.stringify(overrides.apply(written ?? {}))],
    ]);
  }
  return {
    ...emptySource(inputs),
    settings: added,
    spellsOutNames:
      !graph.mayRename &&
      [...graph.kustomizations, ...graph.manifests, ...graph.patches].every(({ path }) =>
        MANIFEST.test(path),
      ),
    async build() {
      const restriction =
        overrides?.mayLeaveRoot && graph.leavesRoot ? ['--load-restrictor', 'LoadRestrictionsNone'] : [];
      const output = await attempt(kustomize([`./${folder}`, ...restriction], inputs, await made()));
      if (!(output instanceof ProvisoError))
        return documentsOf(output).map((text) => chunkOf(text, `the output of kustomize build ${folder}`));
      // Our own reader names the file and line of a syntax error, which Kustomize often does not.
      for (const entry of [...graph.manifests, ...graph.patches]) await readYaml(snapshot, entry);
      throw output;
    },
    async files() {
      const texts = await Promise.all(
        graph.data.map(async (entry) => ({ path: entry.path, text: await attempt(snapshot.text(entry)) })),
      );
      return [
        {
          kind: 'kustomize',
          folder,
          overrides: overrides?.valueSources ?? [],
          kustomizations: await read(graph.kustomizations),
          isGenerated: own === undefined,
          patches: await read(graph.patches),
          manifests: await read(graph.manifests),
          data: texts.flatMap(({ path, text }) => (typeof text === 'string' ? [{ path, text }] : [])),
        },
      ];
    },
  };
}

export async function kustomize(
  args: string[],
  inputs: Inputs | undefined,
  made: MadeFiles,
): Promise<string> {
  const { status, stdout, stderr } = await runRenderer('kustomize', ['build', ...args], inputs, made);
  if (status === 0) return stdout.toString();
  const holdsSecret = await mayHoldSecret(inputs, made.values());
  throw new ProvisoError('bad-yaml', `kustomize build failed: ${safeComplaint(stderr, holdsSecret)}`);
}

/** Kustomize quotes its input in errors, so where that input holds a Secret, the quotations go. */
function safeComplaint(stderr: string, holdsSecret: boolean): string {
  const complaint = stderr.replace(/^# Warning.*\n/gm, '').replace(/^Error: /, '');
  const [firstLine = ''] = complaint.split('\n');
  const quotation = /(?:map)?[[{"`].*|(?<=invalid literal source |env source files: |key name ).*/;
  return clipped(redact(holdsSecret ? firstLine.replace(quotation, REDACTED) : complaint), 600);
}

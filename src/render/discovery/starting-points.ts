import { posix } from 'node:path';
import type { Snapshot } from '../../git/snapshot.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { folderOf } from '../../util/file-paths.ts';
import { filterAsync } from '../../util/filter-async.ts';
import type { Target } from '../../model/target.ts';
import type { Inputs } from '../inputs.ts';
import { KUSTOMIZATION_NAMES } from '../kustomize/graph.ts';
import { folderTargets } from './folder-targets.ts';

/** Files that are not plain YAML and may declare targets, such as a chart's templates. */
export async function declaringTemplates(snapshot: Snapshot, paths: string[]): Promise<string[]> {
  const declares = async (path: string): Promise<boolean> => {
    const entry = await snapshot.entry(path);
    const text = entry && (await attempt(snapshot.bytes(entry)));
    return (
      text instanceof ProvisoError ||
      /^\uFEFF?kind: *["']?(?:Application(?:Set)?|Kustomization)\b/m.test(text?.toString() ?? '')
    );
  };
  return filterAsync(paths, declares);
}

/** Charts and kustomizations that make declarations, and that someone applies by hand to start it all. */
export async function bootstrapFolders(
  loose: string[],
  snapshot: Snapshot,
  inputsOf: (target: Target) => Promise<Inputs>,
): Promise<Target[]> {
  const folders = new Set(
    loose.flatMap((path) => path.split('/').map((_, depth, steps) => steps.slice(0, depth).join('/'))),
  );
  const marks = [...folders].flatMap((folder) =>
    ['Chart.yaml', ...KUSTOMIZATION_NAMES].map((name) => posix.join(folder, name)),
  );
  if (!(await Promise.all(marks.map((path) => snapshot.entry(path)))).some(Boolean)) return [];
  const candidates = await folderTargets(snapshot);
  const inputs = await Promise.all(candidates.map(inputsOf));
  const isBuilt = (path: string): boolean =>
    ['Chart.yaml', ...KUSTOMIZATION_NAMES].includes(posix.basename(path));
  // Flux's own folder is rendered by the Kustomization that it holds.
  const made = loose.filter((path) => posix.basename(folderOf(path)) !== 'flux-system');
  return candidates.filter((_, index) => {
    const files = inputs[index]?.files;
    return files && made.some((path) => files.has(path)) && files.keys().some(isBuilt);
  });
}

import { isDeepStrictEqual } from 'node:util';
import type { Report } from '../../src/model/report.ts';
import type { Bench } from './bench.ts';

/** Each gives the objects that it finds changed in the work tree, as `Kind/namespace/name`. */
export async function kubectlDiff(
  bench: Bench,
  dir: string,
  folder: string,
  namespace: string,
): Promise<string[]> {
  // Under its own name, kubectl would rewrite the last-applied annotation of each object, and report that.
  const args = [
    'diff',
    '--server-side',
    '--force-conflicts',
    '--field-manager=bench',
    '--namespace',
    namespace,
    '-k',
    folder,
  ];
  const { status, stdout, output } = await bench.run('kubectl', args, dir);
  if (status !== 1) throw new Error(`kubectl diff found no change: ${output}`);
  return Array.from(stdout.matchAll(/^diff .*\.([A-Z]\w+)\.([^.]*)\.(\S+)$/gm), ([, ...parts]) =>
    parts.join('/'),
  );
}

export async function fluxDiff(bench: Bench, dir: string, folder: string, name: string): Promise<string[]> {
  const args = ['diff', 'kustomization', name, '--path', folder];
  const { status, stdout, output } = await bench.run('flux', [...args, '--progress-bar=false'], dir);
  if (status !== 1) throw new Error(`flux diff found no change: ${output}`);
  return stdout.match(/(?<=► )\S+(?= drifted)/g) ?? [];
}

export function changedIn({ facts }: Report): string[] {
  return facts.objects.map(({ kind, namespace, name, dryRun }) => {
    if (dryRun !== 'passed') throw new Error(`The dry-run of ${kind} ${name} is ${dryRun}.`);
    return `${kind}/${namespace ?? ''}/${name}`;
  });
}

/** Gives a check that throws unless every list of changed objects is the same as the first. */
export function agreement(): (changed: string[]) => void {
  let first: Set<string> | undefined;
  return (changed) => {
    first ??= new Set(changed);
    if (!isDeepStrictEqual(first, new Set(changed)))
      throw new Error(`They disagree on ${[...first.symmetricDifference(new Set(changed))].join(', ')}.`);
  };
}

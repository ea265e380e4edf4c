import { posix } from 'node:path';
import type { Snapshot } from '../../git/snapshot.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { foldersAround } from '../../util/file-paths.ts';
import { filterAsync } from '../../util/filter-async.ts';

/** The ways in which people name one environment's values, from the chart's folder. */
const VALUES_FILES = [
  /^values[-._]([^/]+)\.ya?ml$/,
  /^([^/]+)[-._]values\.ya?ml$/,
  /^(?:values|envs?|environments|clusters)\/(?:values[-._])?([^/]+?)(?:[-._/]values)?\.ya?ml$/,
];

/** These are laid under every environment's values, or are for people to copy. */
const NO_ENVIRONMENT =
  /^(?:common|globals?|shared|defaults?|values|ci)$|example|sample|template|schema|secret/i;
const SHARED = /^(?:common|globals?|shared)$/i;

/** Files that are not plain YAML and may declare targets, such as a chart's templates. */
export function declaringTemplates(snapshot: Snapshot, paths: string[]): Promise<string[]> {
  return filterAsync(paths, async (path) => {
    const entry = await snapshot.entry(path);
    const text = entry && (await attempt(snapshot.bytes(entry)));
    return (
      text instanceof ProvisoError ||
      /^\uFEFF?kind: *["']?(?:Application(?:Set)?|Kustomization)\b/m.test(text?.toString() ?? '')
    );
  });
}

/** The folder of the outermost chart that has this file among its templates. */
export async function chartAround(snapshot: Snapshot, file: string): Promise<string | undefined> {
  if (!/(?:^|\/)templates\//.test(file)) return undefined;
  for (const folder of foldersAround(file)) {
    const isPart = /^(?:templates|charts)\//.test(posix.relative(`/${folder}`, `/${file}`));
    if (isPart && (await snapshot.entry(posix.join(folder, 'Chart.yaml')))) return folder;
  }
  return undefined;
}

/** Each environment that has a values file in a chart's folder, with all the files that it is installed with. */
export async function environmentsOfChart(
  snapshot: Snapshot,
  chart: string,
): Promise<{ environment: string; valueFiles: string[] }[]> {
  const named = (await snapshot.walk(chart)).flatMap(({ path }) => {
    const file = posix.relative(`/${chart}`, `/${path}`);
    const environment = VALUES_FILES.map((pattern) => pattern.exec(file)?.[1]).find(Boolean);
    return environment === undefined ? [] : [{ environment, file }];
  });
  const shared = named.filter(({ environment }) => SHARED.test(environment)).map(({ file }) => file);
  const own = named.filter(({ environment }) => !NO_ENVIRONMENT.test(environment));
  return Array.from(
    Map.groupBy(own, ({ environment }) => environment),
    ([environment, files]) => ({ environment, valueFiles: [...shared, ...files.map(({ file }) => file)] }),
  );
}

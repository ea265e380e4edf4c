import { posix } from 'node:path';
import type { Entry } from '../../git/snapshot.ts';
import { cleanPath } from '../../model/config.ts';
import { ProvisoError } from '../../model/errors.ts';
import { type Json, listAt, stringAt } from '../../model/json.ts';
import type { ChartRef } from '../../model/source.ts';
import { quoted } from '../../model/words.ts';
import { readYaml } from '../documents.ts';
import { type Inputs, isInside } from '../inputs.ts';
import type { BuildContext } from '../source.ts';

/** A chart with its dependencies, by path from its root. */
export type ChartFiles = ReadonlyMap<string, Uint8Array>;

type Loader = (context: BuildContext) => Promise<ChartFiles>;

const DEEPEST_DEPENDENCY = 8;

/** Records a chart's files as inputs now, and gives the way to load it, with what must be fetched, later. */
export async function planChart(chart: ChartRef, inputs: Inputs, depth = 0): Promise<Loader> {
  if (chart.kind === 'elsewhere')
    return () => Promise.reject(new ProvisoError('chart-unavailable', chart.reason));
  if (chart.kind === 'remote') {
    return async (context) => {
      await context.assertTrusted(chart.url);
      return (await (await import('../../helm/fetch.ts')).fetchChart(chart)).files;
    };
  }
  const { snapshot } = inputs;
  const root = await inputs.follow(chart.path);
  const own = root?.type === 'folder' ? await filesBelow(root.path, inputs) : new Map<string, never>();
  if (!root || !own.has('Chart.yaml'))
    throw new ProvisoError('not-found', `${quoted(chart.path)} has no Chart.yaml`);
  const listed = async (...names: string[]): Promise<Json[]> => {
    const files = await Promise.all(
      names.flatMap((name) => own.get(name) ?? []).map((entry) => readYaml(snapshot, entry)),
    );
    return files.flatMap(({ documents }) => documents.flatMap(({ value }) => listAt(value, 'dependencies')));
  };
  const locked = await listed('Chart.lock', 'requirements.lock');
  const dependencies = new Map<string, Loader>();
  for (const dependency of await listed('Chart.yaml', 'requirements.yaml')) {
    const [name = '', url = ''] = [stringAt(dependency, 'name'), stringAt(dependency, 'repository')];
    const isVendored = own
      .keys()
      .some(
        (path) =>
          path.startsWith(`charts/${name}/`) || (path.startsWith(`charts/${name}-`) && path.endsWith('.tgz')),
      );
    if (isVendored || url === '') continue;
    if (depth === DEEPEST_DEPENDENCY || !/^[\w][\w.-]*$/.test(name))
      throw new ProvisoError(
        'bad-yaml',
        `the dependency ${quoted(name)} of ${quoted(chart.path)} cannot be followed`,
      );
    const version =
      stringAt(locked.find((one) => stringAt(one, 'name') === name) ?? dependency, 'version') ?? '';
    const needed: ChartRef = url.startsWith('file://')
      ? { kind: 'local', path: cleanPath(`${root.path}/${url.slice(7)}`) }
      : { kind: 'remote', url, name, version };
    dependencies.set(name, await planChart(needed, inputs, depth + 1));
  }
  return async (context) => {
    const mine = [...own].map(async ([path, entry]) => [[path, await snapshot.bytes(entry)] as const]);
    const theirs = [...dependencies].map(async ([name, load]) =>
      [...(await load(context))].map(([path, bytes]) => [`charts/${name}/${path}`, bytes] as const),
    );
    return new Map<string, Uint8Array>((await Promise.all([...mine, ...theirs])).flat());
  };
}

async function filesBelow(folder: string, inputs: Inputs, depth = 0): Promise<Map<string, Entry>> {
  const files = new Map<string, Entry>();
  for (const { path } of await inputs.snapshot.walk(folder)) {
    const relative = posix.relative(`/${folder}`, `/${path}`);
    const entry = await inputs.follow(path);
    if (entry?.type === 'file') files.set(relative, entry);
    else if (entry && depth < DEEPEST_DEPENDENCY) {
      if (isInside(path, entry.path))
        throw new ProvisoError('forbidden', `${quoted(path)} is a loop of links`);
      for (const [below, linked] of await filesBelow(entry.path, inputs, depth + 1))
        files.set(`${relative}/${below}`, linked);
    }
  }
  return files;
}

import { posix } from 'node:path';
import type { Entry } from '../../git/snapshot.ts';
import { ProvisoError } from '../../util/errors.ts';
import { cleanPath, isInside } from '../../util/file-paths.ts';
import { type Json, listAt, stringAt, valueAt } from '../../util/json.ts';
import { checkCount, describeBytes, LIMITS } from '../../util/limits.ts';
import type { ChartRef } from '../../model/source.ts';
import { isUnavailable } from '../../remote/address.ts';
import { quoted } from '../../util/words.ts';
import { readYaml } from '../documents.ts';
import { boundedReader, type Inputs, type Reader } from '../inputs.ts';
import { type BuildContext, fetchedInputs } from '../source.ts';
import type { ChartFiles } from './chart-content.ts';
import { idleFiles } from './idle-files.ts';

export interface LoadContext extends BuildContext {
  /** With this, a dependency that cannot be fetched becomes an empty chart. `key` is where its values are. */
  doWithout?: (key: string, cause: ProvisoError) => void;
}

type Loader = (context: LoadContext, read?: Reader) => Promise<ChartFiles>;

const DEEPEST_DEPENDENCY = 8;
const PACKED = /^(charts\/[^/]+?)(?:-v?\d+\.\d+[^/]*)?\.tgz$/;

/** Records a chart's files as inputs now, and gives the way to load it, with what must be fetched, later. */
export async function chartLoader(chart: ChartRef, inputs: Inputs, depth = 0): Promise<Loader> {
  if (chart.kind === 'elsewhere')
    return () => Promise.reject(new ProvisoError('chart-unavailable', chart.reason));
  if (chart.kind === 'remote') return async ({ remotes }) => (await remotes.chart(chart)).files;
  if (chart.kind === 'git')
    return async (context) =>
      (await chartLoader({ kind: 'local', path: chart.path }, await fetchedInputs(chart, context)))(context);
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
  const declared = await listed('Chart.yaml', 'requirements.yaml');
  const isMissing = (dependency: Json): boolean => {
    const folder = `charts/${stringAt(dependency, 'name')}`;
    const isVendored = own
      .keys()
      .some((path) => path.startsWith(`${folder}/`) || PACKED.exec(path)?.[1] === folder);
    return !isVendored && Boolean(stringAt(dependency, 'repository'));
  };
  // Where one is missing, `helm dependency build` fetches them all anew and deletes the other archives.
  if (declared.some(isMissing)) {
    const kept = declared
      .filter((one) => !stringAt(one, 'repository'))
      .map((one) => `charts/${stringAt(one, 'name')}`);
    for (const path of own.keys()) {
      const folder = PACKED.exec(path)?.[1];
      if (folder !== undefined && !kept.includes(folder)) own.delete(path);
    }
  }
  const dependencies = new Map<string, Loader>();
  for (const [index, dependency] of declared.entries()) {
    if (!isMissing(dependency)) continue;
    const [name = '', url = ''] = [stringAt(dependency, 'name'), stringAt(dependency, 'repository')];
    if (depth === DEEPEST_DEPENDENCY || !/^[\w][\w.-]*$/.test(name))
      throw new ProvisoError(
        'bad-yaml',
        `the dependency ${quoted(name)} of ${quoted(chart.path)} cannot be followed`,
      );
    const pinned = stringAt(locked[index], 'name') === name ? locked[index] : dependency;
    const version = stringAt(pinned, 'version') ?? '';
    const needed: ChartRef = url.startsWith('file://')
      ? { kind: 'local', path: cleanPath(`${root.path}/${url.slice(7)}`) }
      : { kind: 'remote', url, name, version };
    const load = await chartLoader(needed, inputs, depth + 1);
    const canDoWithout = depth === 0 && needed.kind === 'remote' && !valueAt(dependency, 'import-values');
    // Aliases can ask for two versions of one chart.
    dependencies.set(
      dependencies.has(name) ? `${name}-${dependencies.size}` : name,
      canDoWithout ? orEmpty(load, name, stringAt(dependency, 'alias') ?? name) : load,
    );
  }
  return async (context, read = boundedReader(snapshot)) => {
    const mine = [...own].map(async ([path, entry]) => [[path, await read(entry)] as const]);
    const theirs = [...dependencies].map(async ([name, load]) =>
      [...(await load(context, read))].map(([path, bytes]) => [`charts/${name}/${path}`, bytes] as const),
    );
    const files = new Map<string, Uint8Array>((await Promise.all([...mine, ...theirs])).flat());
    if (own.keys().some((path) => path.endsWith('.tgz')))
      await (await import('../../helm/archive.ts')).unpackSubcharts(files);
    checkCount(files.size, LIMITS.filesPerTarget, 'its chart has', 'files');
    checkChartSize(files.values().reduce((sum, bytes) => sum + bytes.length, 0));
    return files;
  };
}

function orEmpty(load: Loader, name: string, key: string): Loader {
  return (context, read) =>
    load(context, read).catch((error: unknown) => {
      if (!context.doWithout || !isUnavailable(error)) throw error;
      context.doWithout(key, error);
      return new Map([
        ['Chart.yaml', Buffer.from(JSON.stringify({ apiVersion: 'v2', name, version: '0.0.0' }))],
      ]);
    });
}

/** A fetched dependency is held once, but written out for each name that it goes by. */
function checkChartSize(bytes: number): void {
  if (bytes > LIMITS.renderedBytes)
    throw new ProvisoError(
      'too-large',
      `its chart and dependencies add up to more than ${describeBytes(LIMITS.renderedBytes)}`,
    );
}

async function filesBelow(folder: string, inputs: Inputs, depth = 0): Promise<Map<string, Entry>> {
  const files = new Map<string, Entry>();
  const written = new Map(
    (await inputs.snapshot.walk(folder)).map((entry) => [
      posix.relative(`/${folder}`, `/${entry.path}`),
      entry,
    ]),
  );
  const idle = depth === 0 ? await idleFiles(written, inputs.snapshot) : new Set();
  for (const [relative, found] of written) {
    const { path } = found;
    if (idle.has(relative)) inputs.idle.set(path, found);
    const entry = idle.has(relative) ? found : await inputs.follow(path);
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

import { posix } from 'node:path';
import picomatch from 'picomatch/posix.js';
import type { Entry } from '../../git/snapshot.ts';
import { ProvisoError } from '../../util/errors.ts';
import { cleanPath, folderOf } from '../../util/file-paths.ts';
import { isObject, type JsonObject, listAt, objectAt, stringAt, stringsAt } from '../../util/json.ts';
import { type ChartRef, fileValueSource, type Release, type ValueLayer } from '../../model/source.ts';
import type { FolderRecipe, Target } from '../../model/target.ts';
import { quoted } from '../../util/words.ts';
import { readValues } from '../documents.ts';
import { valuesIn } from '../helm/chart-content.ts';
import { CHART_FOLDER } from '../helm/template.ts';
import type { Inputs } from '../inputs.ts';
import { buildEnvironment } from './environment.ts';
import type { SourceSettings } from './settings.ts';

/** The release that an Argo CD source, or a chart's folder with no controller, stands for. */
export async function argoRelease(
  recipe: FolderRecipe,
  folder: string | undefined,
  settings: SourceSettings,
  target: Target,
  inputs: Inputs,
): Promise<Release> {
  const helm = objectAt(settings.value, 'helm') ?? {};
  const name =
    target.controller?.name ??
    (posix.basename(folder ?? '') || 'release').toLowerCase().replace(/[^a-z\d.-]/g, '-');
  const namespace = stringAt(helm, 'namespace') ?? target.namespace ?? 'default';
  const expand = buildEnvironment(recipe, target);

  const layers: ValueLayer[] = [];
  const flags = [
    ...(helm.skipCrds === true ? [] : ['--include-crds']),
    ...(helm.skipSchemaValidation === true ? ['--skip-schema-validation'] : []),
    ...[stringAt(helm, 'kubeVersion') ?? []].flat().map((version) => `--kube-version=${version}`),
    ...stringsAt(helm, 'apiVersions').map((version) => `--api-versions=${version}`),
  ];
  // A leading `$name` is another source, unless it is one of Argo CD's own variables.
  const expandPath = (path: string): string =>
    path.replace(/^(\$(?!\{|ARGOCD_)[^/]+)?([^]*)/, (_, ref = '', rest: string) => `${ref}${expand(rest)}`);
  for (const written of stringsAt(helm, 'valueFiles').map(expandPath)) {
    const path = pathOf(written, folder, recipe.refs);
    // A relative path beside a chart from a registry names a file inside that chart.
    if (path === undefined) flags.push(`--values=${CHART_FOLDER}/${insideChart(written)}`);
    const entries = path === undefined ? [] : await filesAt(path, inputs);
    if (path !== undefined && entries.length === 0 && helm.ignoreMissingValueFiles !== true) {
      throw new ProvisoError('not-found', `its values file ${quoted(written)} is not in the repository`);
    }
    // An optional file that is not there yet is the place that was meant for this Application's values.
    if (path !== undefined && entries.length === 0 && (await mayCreate(path, inputs)))
      layers.push({
        kind: 'values',
        values: {},
        valueSource: fileValueSource({ path, text: '', documents: [] }),
      });
    for (const file of await Promise.all(entries.map((entry) => readValues(inputs.snapshot, entry)))) {
      layers.push({
        kind: 'values',
        values: valuesIn(file.text, file.path),
        valueSource: fileValueSource(file),
      });
    }
  }
  const text = helm.valuesObject === undefined ? stringAt(helm, 'values') : undefined;
  const inline = settings.valueSourceOf('helm', text === undefined ? 'valuesObject' : 'values');
  layers.push({
    kind: 'values',
    values: text === undefined ? (objectAt(helm, 'valuesObject') ?? {}) : valuesIn(text, 'helm.values'),
    valueSource: inline && { ...inline, isText: text !== undefined },
  });
  // A `valuesObject` would put a `values` text out of use, and a list of parameters would replace one below it.
  const spareValues = text === undefined && settings.spareValueSourceOf('helm', 'valuesObject');
  if (spareValues) layers.push({ kind: 'values', values: {}, valueSource: spareValues });
  const parameters = listAt(helm, 'parameters')
    .filter(isObject)
    .map((one) => ({ ...one, value: typeof one.value === 'string' ? expand(one.value) : one.value }));
  layers.push({ kind: 'parameters', parameters, valueSource: settings.valueSourceOf('helm', 'parameters') });
  const spareParameters =
    text !== undefined && parameters.length === 0 && settings.spareValueSourceOf('helm', 'parameters');
  if (spareParameters) layers.push({ kind: 'parameters', parameters: [], valueSource: spareParameters });
  for (const parameter of listAt(helm, 'fileParameters')) {
    const [entry] = await filesAt(
      pathOf(expandPath(stringAt(parameter, 'path') ?? ''), folder, recipe.refs) ?? '',
      inputs,
    );
    if (!entry)
      throw new ProvisoError(
        'not-found',
        `the file of its parameter ${quoted(stringAt(parameter, 'name') ?? '')} is not in the repository`,
      );
    const value = await inputs.snapshot.text(entry);
    layers.push({
      kind: 'parameters',
      parameters: [{ name: stringAt(parameter, 'name'), value, forceString: true, isLiteral: true }],
      valueSource: null,
    });
  }
  const chart = chartOf(folder, settings.value);
  const versionSource = chart.kind === 'remote' ? settings.valueSourceOf('targetRevision') : null;
  return { name: stringAt(helm, 'releaseName') || name, namespace, chart, layers, versionSource, flags };
}

function chartOf(folder: string | undefined, source: JsonObject): ChartRef {
  if (folder !== undefined) return { kind: 'local', path: folder };
  const [url = '', name] = [stringAt(source, 'repoURL'), stringAt(source, 'chart')];
  const version = stringAt(source, 'targetRevision') ?? '';
  if (name !== undefined)
    return { kind: 'remote', url: url.includes('://') ? url : `oci://${url}`, name, version };
  if (url.startsWith('oci://'))
    return { kind: 'remote', url: posix.dirname(url), name: posix.basename(url), version };
  return { kind: 'elsewhere', reason: 'its chart is in another Git repository' };
}

function pathOf(written: string, folder: string | undefined, refs: readonly string[]): string | undefined {
  const [, ref, rest = ''] = /^\$([^/]+)\/(.*)$/.exec(written) ?? [];
  if (written.includes('://') || (ref !== undefined && !refs.includes(ref))) {
    throw new ProvisoError(
      'chart-unavailable',
      `its values file ${quoted(written)} is not in this repository`,
    );
  }
  if (ref !== undefined) return cleanPath(rest);
  return folder === undefined
    ? undefined
    : cleanPath(written.startsWith('/') ? written : `${folder}/${written}`);
}

function insideChart(written: string): string {
  const path = cleanPath(written);
  if (/^\.\.(?:\/|$)|,/.test(path))
    throw new ProvisoError('forbidden', `its values file ${quoted(written)} leads out of the chart`);
  return path;
}

async function mayCreate(path: string, { snapshot }: Inputs): Promise<boolean> {
  const folder = await snapshot.entry(folderOf(path));
  return folder?.type === 'folder' && !picomatch.scan(path).isGlob && !(await snapshot.entry(path));
}

async function filesAt(path: string, inputs: Inputs): Promise<Entry[]> {
  const { base, isGlob } = picomatch.scan(path);
  const paths = isGlob
    ? (await inputs.snapshot.walk(base))
        .map((entry) => entry.path)
        .filter((one) => picomatch.isMatch(one, path, { dot: true }))
    : [path];
  const entries = await Promise.all(paths.map((one) => inputs.follow(one)));
  return entries.filter((entry): entry is Entry => entry?.type === 'file');
}

import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { cleanPath } from '../../model/config.ts';
import { type Json, listAt, objectAt, stringAt, stringsAt, valueAt } from '../../model/json.ts';
import { groupKindOf, type KubeObject, refOf } from '../../model/object.ts';
import { PLACEHOLDER } from '../../model/release.ts';
import {
  type ChartRef,
  fileHolder,
  type Holder,
  type Release,
  type ValueLayer,
  within,
} from '../../model/source.ts';
import type { Target } from '../../model/target.ts';
import { quoted } from '../../model/words.ts';
import { type Held, readYaml } from '../documents.ts';
import { locate } from './kustomization.ts';
import { CHART_FOLDER, helmSource, valuesIn } from '../helm/source.ts';
import { Inputs } from '../inputs.ts';
import { withPostRenderers } from './post-render.ts';
import type { Source, Surroundings } from '../source.ts';

export function isHelmRelease(object: KubeObject): boolean {
  return groupKindOf(object) === 'helm.toolkit.fluxcd.io/HelmRelease';
}

/** Finds what a HelmRelease refers to: among its own target's objects, else anywhere in the repository. */
export type Finder = (kind: string, name: string, namespace: string) => Promise<Held | undefined>;

/** What Flux's helm-controller installs for one HelmRelease. */
export async function helmReleaseSource(
  held: Held,
  target: Target,
  find: Finder,
  around: Surroundings,
): Promise<Source> {
  const { object, holder } = held;
  const spec = objectAt(object, 'spec') ?? {};
  const home = refOf(object).namespace ?? 'default';
  const inputs = new Inputs(around.snapshot);
  const { chart, versionHolder, valuesFiles } = await chartOf(held, target, find, around);
  const fromChart = await chartLayers(chart, valuesFiles, inputs);
  const references = await Promise.all(
    listAt(spec, 'valuesFrom').map((reference) => layerFrom(reference, home, find)),
  );
  const of = (kind: ValueLayer['kind']): ValueLayer[] =>
    references.flatMap((layer) => (typeof layer !== 'string' && layer.kind === kind ? [layer] : []));
  const inline: ValueLayer = {
    kind: 'values',
    values: objectAt(spec, 'values') ?? {},
    holder: within(holder, 'spec', 'values'),
  };
  const release: Release = {
    name: releaseNameOf(object),
    namespace: stringAt(spec, 'targetNamespace') ?? home,
    chart,
    // A reference with a `targetPath` wins even over the inline values.
    layers: [...fromChart.layers, ...of('values'), inline, ...of('parameters')],
    versionHolder,
    flags: [
      ...fromChart.flags,
      ...(stringAt(spec, 'upgrade', 'crds')?.startsWith('Create') ? ['--include-crds'] : []),
    ],
  };
  const source = withPostRenderers(await helmSource(release, inputs), held);
  const holders = [
    ...source.holders,
    within(holder, 'spec', 'valuesFrom'),
    within(holder, 'spec', 'postRenderers'),
  ];
  return { ...source, holders, doubts: references.filter((layer) => typeof layer === 'string') };
}

function releaseNameOf(object: KubeObject): string {
  const name =
    stringAt(object, 'spec', 'releaseName') ??
    [stringAt(object, 'spec', 'targetNamespace'), refOf(object).name].filter(Boolean).join('-');
  return name.length > 53
    ? `${name.slice(0, 40)}-${createHash('sha256').update(name).digest('hex').slice(0, 12)}`
    : name;
}

interface ChartChoice {
  chart: ChartRef;
  versionHolder: Holder | null;
  valuesFiles: string[];
}

async function chartOf(
  { object, holder }: Held,
  target: Target,
  find: Finder,
  { catalog }: Surroundings,
): Promise<ChartChoice> {
  const home = refOf(object).namespace ?? 'default';
  const follow = (reference: Json | undefined): Promise<Held | undefined> =>
    find(
      stringAt(reference, 'kind') ?? '',
      stringAt(reference, 'name') ?? '',
      stringAt(reference, 'namespace') ?? home,
    );
  const elsewhere = (reference: Json | undefined): ChartChoice => {
    const reason = `its chart comes from ${stringAt(reference, 'kind')} ${quoted(stringAt(reference, 'name') ?? '')}, whose content is not in this repository`;
    return { chart: { kind: 'elsewhere', reason }, versionHolder: null, valuesFiles: [] };
  };
  const chartRef = valueAt(object, 'spec', 'chartRef');
  const named = chartRef ? await follow(chartRef) : undefined;
  if (named?.object.kind === 'OCIRepository') {
    const key = ['digest', 'semver'].find((one) => stringAt(named.object, 'spec', 'ref', one)) ?? 'tag';
    const url = stringAt(named.object, 'spec', 'url') ?? '';
    const chart = {
      kind: 'remote',
      url: posix.dirname(url),
      name: posix.basename(url),
      version: stringAt(named.object, 'spec', 'ref', key) ?? 'latest',
    } as const;
    return { chart, versionHolder: within(named.holder, 'spec', 'ref', key), valuesFiles: [] };
  }
  if (chartRef && named?.object.kind !== 'HelmChart') return elsewhere(chartRef);

  const [spec, specHolder] = named
    ? [named.object.spec, within(named.holder, 'spec')]
    : [valueAt(object, 'spec', 'chart', 'spec'), within(holder, 'spec', 'chart', 'spec')];
  const [sourceRef, name = '', valuesFiles] = [
    valueAt(spec, 'sourceRef'),
    stringAt(spec, 'chart'),
    stringsAt(spec, 'valuesFiles'),
  ];
  if (stringAt(sourceRef, 'kind') !== 'HelmRepository') {
    const location = await locate(sourceRef, cleanPath(name), home, target.destination, catalog);
    return location
      ? { chart: { kind: 'local', path: location.path }, versionHolder: null, valuesFiles }
      : elsewhere(sourceRef);
  }
  // Without its repository the chart cannot be fetched, but its version can still be set.
  const url = stringAt((await follow(sourceRef))?.object, 'spec', 'url') ?? '';
  return {
    chart: { kind: 'remote', url, name, version: stringAt(spec, 'version') ?? '' },
    versionHolder: within(specHolder, 'version'),
    valuesFiles,
  };
}

async function chartLayers(
  chart: ChartRef,
  paths: string[],
  inputs: Inputs,
): Promise<{ layers: ValueLayer[]; flags: string[] }> {
  const inside = paths.map(cleanPath).filter((path) => !/^\.\.|,/.test(path));
  if (chart.kind !== 'local')
    return { layers: [], flags: inside.map((path) => `--values=${CHART_FOLDER}/${path}`) };
  const entries = await Promise.all(inside.map((path) => inputs.follow(path)));
  const files = await Promise.all(
    entries.flatMap((entry) => (entry?.type === 'file' ? [readYaml(inputs.snapshot, entry)] : [])),
  );
  return {
    layers: files.map((file) => ({
      kind: 'values',
      values: valuesIn(file.text, file.path),
      holder: fileHolder(file),
    })),
    flags: [],
  };
}

/** A layer, or why its values cannot be known. */
async function layerFrom(reference: Json, namespace: string, find: Finder): Promise<ValueLayer | string> {
  const [kind = '', name = '', key = 'values.yaml', targetPath] = [
    'kind',
    'name',
    'valuesKey',
    'targetPath',
  ].map((field) => stringAt(reference, field));
  const found = kind === 'ConfigMap' ? await find(kind, name, namespace) : undefined;
  const text = stringAt(found?.object, 'data', key);
  if (targetPath !== undefined) {
    const isLiteral = valueAt(reference, 'literal') === true;
    return {
      kind: 'parameters',
      parameters: [{ name: targetPath, value: text ?? PLACEHOLDER, isLiteral }],
      holder: null,
    };
  }
  if (!found || text === undefined)
    return `it takes values from ${kind} ${quoted(name)}, which Proviso cannot read`;
  return {
    kind: 'values',
    values: valuesIn(text, `${name}/${key}`),
    holder: { ...within(found.holder, 'data', key), isText: true },
  };
}

import { posix } from 'node:path';
import { cleanPath } from '../../util/file-paths.ts';
import { type Json, stringAt, stringsAt, valueAt } from '../../util/json.ts';
import { refOf } from '../../kube/object.ts';
import { type ChartRef, type Holder, within } from '../../model/source.ts';
import type { Target } from '../../model/target.ts';
import { quoted } from '../../util/words.ts';
import type { Held } from '../documents.ts';
import type { Surroundings } from '../source.ts';
import { locate } from './kustomization.ts';

/** Finds what a HelmRelease refers to: among its own target's objects, else anywhere in the repository. */
export type Finder = (kind: string, name: string, namespace: string) => Promise<Held | undefined>;

interface ChartChoice {
  chart: ChartRef;
  versionHolder: Holder | null;
  valuesFiles: string[];
}

/** The chart that a HelmRelease names, directly or through `chartRef`. */
export async function chartOf(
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

import { posix } from 'node:path';
import { cleanPath } from '../../util/file-paths.ts';
import { type Json, stringAt, stringsAt, valueAt } from '../../util/json.ts';
import { refOf } from '../../kube/object.ts';
import { type ChartRef, type ValueSource, within } from '../../model/source.ts';
import type { Target } from '../../model/target.ts';
import { quoted } from '../../util/words.ts';
import type { Held } from '../documents.ts';
import { isElsewhere, type SourceContext } from '../source.ts';
import { locate } from './kustomization.ts';

/** Finds what a HelmRelease refers to: among its own target's objects, else anywhere in the repository. */
export type Finder = (kind: string, name: string, namespace: string) => Promise<Held | undefined>;

interface ChartChoice {
  chart: ChartRef;
  versionSource: ValueSource | null;
  valuesFiles: string[];
  /** For a chart in Git: what the HelmRelease, or its HelmChart, says of it. */
  spec?: Json | undefined;
}

/** The chart that a HelmRelease names, directly or through `chartRef`. */
export async function chartOf(
  { object, valueSource }: Held,
  target: Target,
  find: Finder,
  { catalog }: SourceContext,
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
    return { chart: { kind: 'elsewhere', reason }, versionSource: null, valuesFiles: [] };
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
    return { chart, versionSource: within(named.valueSource, 'spec', 'ref', key), valuesFiles: [] };
  }
  if (chartRef && named?.object.kind !== 'HelmChart') return elsewhere(chartRef);

  const [spec, specSource] = named
    ? [named.object.spec, within(named.valueSource, 'spec')]
    : [valueAt(object, 'spec', 'chart', 'spec'), within(valueSource, 'spec', 'chart', 'spec')];
  const [sourceRef, name = '', valuesFiles] = [
    valueAt(spec, 'sourceRef'),
    stringAt(spec, 'chart'),
    stringsAt(spec, 'valuesFiles'),
  ];
  if (stringAt(sourceRef, 'kind') !== 'HelmRepository') {
    const location = await locate(sourceRef, cleanPath(name), home, target.destination, catalog);
    if (!location) return elsewhere(sourceRef);
    const { path, from, followsBranch } = location;
    // What is merged here reaches another branch of this repository in time, but never a tag or a commit.
    const followsPins = !followsBranch || target.recipes.some((recipe) => 'followsPins' in recipe);
    const chart: ChartRef = isElsewhere(from, { followsPins })
      ? { kind: 'git', ...from }
      : { kind: 'local', path };
    return { chart, versionSource: null, valuesFiles, spec };
  }
  // Without its repository the chart cannot be fetched, but its version can still be set.
  const url = stringAt((await follow(sourceRef))?.object, 'spec', 'url') ?? '';
  return {
    chart: { kind: 'remote', url, name, version: stringAt(spec, 'version') ?? '' },
    versionSource: within(specSource, 'version'),
    valuesFiles,
  };
}

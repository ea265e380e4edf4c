import { attempt } from '../../util/errors.ts';
import { cleanPath } from '../../util/file-paths.ts';
import { listAt, stringAt, stringsAt, valueAt } from '../../util/json.ts';
import { chartLoader } from '../helm/chart-files.ts';
import { Inputs } from '../inputs.ts';
import { generatedMaps } from '../kustomize/generated-maps.ts';
import type { SourceContext } from '../source.ts';
import { isHelmRelease } from './helm-release.ts';

/** A HelmRelease's chart, repository and values may be anywhere. They are guessed from its text, generously. */
export async function noteReleaseInputs(inputs: Inputs, { catalog, snapshot }: SourceContext): Promise<void> {
  const written = await catalog.controllersIn(inputs.files);
  const known = new Set(written.map(({ object }) => `${object.kind} ${stringAt(object.metadata, 'name')}`));
  const pending = new Set(
    written
      .map(({ object }) => object)
      .filter((object) => isHelmRelease(object) || object.kind === 'HelmChart'),
  );
  for (const object of pending) {
    const chart = valueAt(object, 'spec', 'chart', 'spec') ?? object.spec;
    for (const reference of [
      valueAt(chart, 'sourceRef'),
      valueAt(object, 'spec', 'chartRef'),
      ...listAt(object, 'spec', 'valuesFrom'),
    ]) {
      const [kind, name] = [stringAt(reference, 'kind'), stringAt(reference, 'name')];
      if (!kind || !name || known.has(`${kind} ${name}`)) continue;
      const named = await catalog.named(kind, name);
      for (const generated of kind === 'ConfigMap' && named.length === 0
        ? await generatedMaps(name, snapshot)
        : [])
        for (const file of [generated.file, ...generated.sources]) inputs.related.add(file);
      for (const { file, object: found } of named) {
        inputs.related.add(file);
        if (kind === 'HelmChart') pending.add(found);
      }
    }
    const path = cleanPath(stringAt(chart, 'chart') ?? '.git');
    if (stringAt(chart, 'sourceRef', 'kind') === 'HelmRepository' || !(await snapshot.entry(path))) continue;
    const ofChart = new Inputs(snapshot);
    await attempt(chartLoader({ kind: 'local', path }, ofChart));
    // A patch may add any of the chart's files to `valuesFiles`.
    for (const file of [
      ...ofChart.files.keys(),
      ...ofChart.idle.keys(),
      ...stringsAt(chart, 'valuesFiles').map(cleanPath),
    ])
      inputs.related.add(file);
  }
}

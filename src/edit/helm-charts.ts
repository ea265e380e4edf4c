import { refOf } from '../kube/object.ts';
import { isReleaseObject } from '../kube/release.ts';
import type { Goal } from '../model/desired-object.ts';
import type { HelmFiles, KustomizeFiles } from '../model/source.ts';
import { stringAt } from '../util/json.ts';
import type { Offers } from './editable-value.ts';
import { helmOffers } from './helm/writer.ts';
import { manifestsOf } from './manifest.ts';

/** What a chart of `helmCharts` renders is changed by that chart's values, before any patch is added for it. */
export function* chartOffers({ charts, manifests }: KustomizeFiles, goal: Goal): Offers {
  const { name } = refOf(goal.object);
  const isOwn = (files: HelmFiles): boolean => name.includes(files.release.name);
  if (isReleaseObject(goal.object)) {
    for (const files of charts) if (files.release.name === name) yield* helmOffers(files, goal);
    return;
  }
  if (manifestsOf(manifests, goal.object).some(({ value }) => stringAt(value, 'metadata', 'name') === name))
    return;
  // Most charts name their objects after the release, so that one is tried first.
  for (const files of charts.toSorted((a, b) => Number(isOwn(b)) - Number(isOwn(a))))
    for (const offer of helmOffers(files, goal))
      yield offer?.idea === undefined ? offer : { ...offer, idea: `${files.release.name} ${offer.idea}` };
}

import type { Goal } from '../model/desired-object.ts';
import { isKubeObject } from '../kube/object.ts';
import { mapStrings } from '../util/json-edit.ts';

/** How text is written so that it comes unchanged through each thing that would fill it in. */
const ESCAPES: ((text: string) => string)[] = [
  // Flux's `postBuild` variables.
  (text) => text.replace(/\$(?=[{$])/g, '$$$$'),
  // Argo CD's environment, in Helm parameters.
  (text) => text.replaceAll('$', '$$$$'),
  // Go templates: an ApplicationSet's, or a chart's `tpl`.
  (text) => text.replaceAll('{{', '{{`{{`}}'),
  // Helm's `--set`, which reads the value for a `targetPath`.
  (text) => text.replace(/[\\,]|^\{/g, '\\$&'),
];

/** The goal as it is, and then with its text escaped in each way that alters it. Rendering shows which a layer needs. */
export function spellingsOf(goal: Goal): Goal[] {
  const { to, path, object } = goal;
  if (to === undefined) return [goal];
  const spellings = [to, ...ESCAPES.map((escape) => mapStrings(to, escape))];
  return [...new Map(spellings.map((one) => [JSON.stringify(one), one])).values()].map((one) => ({
    ...goal,
    to: one,
    object: path.length === 0 && one !== to && isKubeObject(one) ? one : object,
  }));
}

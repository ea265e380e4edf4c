import { ignoredIn, isIgnored } from '../kube/ignored-fields.ts';
import { stringAt, valueAt } from '../util/json.ts';
import type { KubeObject } from '../kube/object.ts';
import { syncsByItself } from '../kube/sync-options.ts';
import { describeController, type Target } from '../model/target.ts';
import { quoted } from '../util/words.ts';

/** When the controller will put back a field that is set in the cluster alone. `declared` is its own object. */
export function undoneWhen(
  inGit: KubeObject,
  path: readonly string[],
  target: Target,
  declared: KubeObject | undefined,
): string {
  const { controller } = target;
  const value = valueAt(inGit, ...path);
  const isScale = path.at(-1) === 'replicas';
  const field = isScale ? 'the number of replicas' : "the restart's annotation";
  if (value === undefined) return `Git does not set ${field}, so no sync undoes this`;
  const undoes = isScale
    ? `will scale it back to Git's ${JSON.stringify(value)}`
    : "will put Git's restart time back, replacing the pods again,";
  if (!controller) return `Whatever applies target ${quoted(target.name)} ${undoes} the next time it does`;
  const who = describeController(controller);
  const ignored = ignoredIn(inGit, target);
  const isUnwatched = isIgnored(ignored, path);
  if (isUnwatched && ignored.areKept) return `${who} ignores ${field}, so it does not undo this`;
  const isAutomatic = declared ? syncsByItself(declared) : controller.automatic;
  if (!isAutomatic) return `${who} ${undoes} when someone next syncs or resumes it`;
  const interval = `at its next reconciliation, within ${stringAt(declared, 'spec', 'interval') ?? 'its interval'}`;
  if (controller.kind === 'Kustomization') return `${who} ${undoes} ${interval}`;
  if (!declared) return `${who} ${undoes} at its next sync, or at once if it corrects drift`;
  if (controller.kind === 'HelmRelease') {
    const corrects = stringAt(declared, 'spec', 'driftDetection', 'mode') === 'enabled' && !isUnwatched;
    return `${who} ${undoes} ${corrects ? interval : 'at its next upgrade'}`;
  }
  return valueAt(declared, 'spec', 'syncPolicy', 'automated', 'selfHeal') === true && !isUnwatched
    ? `${who} ${undoes} within seconds, since self-heal is on`
    : `${who} ${undoes} at its next sync, which the next commit can start`;
}

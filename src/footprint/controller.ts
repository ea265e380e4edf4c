import type { Gap } from '../model/facts.ts';
import { matchesAny } from '../model/globs.ts';
import { type JsonObject, stringAt } from '../model/json.ts';
import { describeObject, groupVersionOf, type KubeObject, refOf } from '../model/object.ts';
import type { ObservedTarget } from '../model/observation.ts';
import { describeController } from '../model/target.ts';
import { quoted } from '../model/words.ts';

/** Settings of the controller under which a merge may not do what the dry-run did. */
export function controllerGaps({ target, observations }: ObservedTarget): Gap[] {
  const { controller } = target;
  if (!controller) return [];
  const ignored = observations
    .filter(({ object }) => controller.ignoreDifferences.some((rule) => covers(rule, object)))
    .map(({ object }) => ({
      subject: describeObject(refOf(object)),
      reason: `${describeController(controller)} ignores differences in some of its fields, and may not apply them`,
    }));
  const followed = controller.readsFrom ?? controller.pinnedTo;
  if (followed === null) return ignored;
  const reason = `${describeController(controller)} follows ${quoted(followed)}, so the merge applies nothing until that changes`;
  return [{ subject: `Target ${quoted(target.name)}`, reason }, ...ignored];
}

function covers(rule: JsonObject, object: KubeObject): boolean {
  const { kind, namespace, name } = refOf(object);
  const matches = (key: string, value: string): boolean => {
    const glob = stringAt(rule, key);
    return glob ? glob === '*' || matchesAny([glob], value) : key !== 'group' || value === '';
  };
  return (
    matches('group', groupVersionOf(object.apiVersion).group) &&
    matches('kind', kind) &&
    matches('name', name) &&
    matches('namespace', namespace ?? '')
  );
}

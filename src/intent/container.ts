import { ProvisoError } from '../util/errors.ts';
import { type JsonPath, stringAt } from '../util/json.ts';
import { describeObject, type KubeObject, refOf } from '../kube/object.ts';
import { Refusal } from '../model/verdict.ts';
import { listed, quoted } from '../util/words.ts';
import { containersOf, podTemplateOf, workloadKindOf } from '../kube/workload.ts';

/** A Rollout may borrow its pod template, and is then invalid with one of its own. */
export function assertOwnsTemplate(object: KubeObject): void {
  const [kind = 'workload', name] = ['kind', 'name'].map((key) =>
    stringAt(object, 'spec', 'workloadRef', key),
  );
  if (name === undefined) return;
  throw new Refusal(
    'cannot-edit',
    `${describeObject(refOf(object))} takes its pod template from ${kind} ${quoted(name)}.`,
    `Name that ${kind} instead.`,
  );
}

/** The named container, or the only one. Init containers are chosen by name alone. */
export function chooseContainer(
  object: KubeObject,
  name: string | undefined,
): { name: string; image: string | undefined; path: JsonPath } {
  assertOwnsTemplate(object);
  const all = containersOf(podTemplateOf(object));
  const matches = all.filter((one) =>
    name === undefined ? one.path[1] === 'containers' : one.name === name,
  );
  const [chosen] = matches;
  if (chosen && matches.length === 1) {
    return { ...chosen, path: [...(workloadKindOf(object)?.template ?? []), ...chosen.path] };
  }
  const problem =
    name === undefined ? 'does not have exactly one container' : `has no container ${quoted(name)}`;
  const choices = listed(
    all.map((one) => quoted(one.name)),
    20,
    'or',
  );
  throw new ProvisoError(
    'bad-intent',
    `${describeObject(refOf(object))} ${problem}${choices && `: set \`container\` to ${choices}`}`,
  );
}

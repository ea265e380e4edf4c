import { diffFields, isImageField, isReplicasField } from '../../kube/field-diff.ts';
import { describeObject, refOf, withoutHash } from '../../kube/object.ts';
import { unknownCodeOf } from '../../model/unknown.ts';
import { Refusal } from '../../model/verdict.ts';
import { describeUnit, type RenderUnit } from '../../render/layout.ts';
import type { ObjectChange } from '../../render/rendering.ts';
import type { ProvisoError } from '../../util/errors.ts';
import { distinct, listed, quoted } from '../../util/words.ts';

/** Something that an edit would change unasked. */
export interface SideEffect {
  description: string;
  /** The change that an intent would need in order to ask for it, where there is one. */
  request?: string | undefined;
}

const USE_SET_VALUES =
  'Use `helm.set_values` with the key that you mean; its card shows all that the key changes.';

/** Names the action and the object, and no value: the agent may not be allowed to read one. */
export function requestFor({ before, after }: ObjectChange, { target }: RenderUnit): string | undefined {
  if (!before || !after) return undefined;
  const object = describeObject({ ...refOf(before), name: withoutHash(refOf(before).name) });
  const actions = diffFields(before, after).map(({ path }) => {
    if (isImageField(path)) return '`k8s.set_image`';
    if (isReplicasField(path)) return '`k8s.scale`';
    const [field, key] = path;
    const isConfig = before.kind === 'ConfigMap' && field === 'data' && typeof key === 'string';
    return isConfig ? `\`k8s.set_config\` of ${quoted(key)}` : '`k8s.patch`';
  });
  return `${listed(distinct(actions))} for ${object} in target ${quoted(target.name)}`;
}

export function unintended(what: string, others: SideEffect[], isGuessed: boolean): Refusal {
  const descriptions = new Set(others.map(({ description }) => description));
  const message = `The edit for ${what} would also change ${listed([...descriptions])}.`;
  if (isGuessed)
    return new Refusal(
      'cannot-edit',
      `${message} No key of the chart's values gives that alone.`,
      USE_SET_VALUES,
    );
  const requests = others.flatMap(({ request }) => request ?? []);
  return new Refusal(
    'unintended-effect',
    message,
    requests.length === others.length
      ? `If that is meant, ask for the same value there too: add ${listed(distinct(requests), 10)} to the intent. If not, have a person give this object a value of its own.`
      : 'Have a person make this change, or give this object a value of its own.',
  );
}

export function cannotEdit(what: string, { target }: RenderUnit, isGuessed: boolean): Refusal {
  if (isGuessed)
    return new Refusal(
      'cannot-edit',
      `No key of the chart's values was found that gives ${what} as wanted.`,
      USE_SET_VALUES,
    );
  return new Refusal(
    'cannot-edit',
    `Proviso cannot do this: none of the edits that it knows for target ${quoted(target.name)} gives ${what} as wanted.`,
    'Have a person make this change where the value is decided.',
  );
}

/** Tells a target that is broken from one that only Proviso cannot render. */
export function cannotRender(unit: RenderUnit, error: ProvisoError, lead = ''): Refusal {
  const cause = `${lead}${describeUnit(unit)} cannot be rendered: ${error.message}`;
  const code = unknownCodeOf(error);
  if (code === undefined)
    return new Refusal(
      'facts-unavailable',
      cause,
      "Have a person correct the target's files, then try again.",
    );
  return new Refusal(
    'facts-unavailable',
    `Proviso cannot do this. ${cause}`,
    code === 'not-fetched' && unit.source.releases.length > 0
      ? 'Use `helm.set_values`, which needs no chart.'
      : 'Have a person make this change.',
  );
}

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
  /** Its target, where a chart renders it. */
  chartTarget?: string | undefined;
}

const USE_SET_VALUES =
  'Use `helm.set_values` with the key that you mean, nested as in a values file; its card shows all that the key changes.';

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

/** Where the edit sets a chart's values. `keys` are guessed, unless the intent names them. */
export interface ThroughValues {
  target: string;
  keys: string[];
  isGuessed: boolean;
}

export class UnintendedEffect extends Refusal {
  readonly others: SideEffect[];

  constructor(what: string, others: SideEffect[], values: ThroughValues | undefined) {
    const descriptions = new Set(others.map(({ description }) => description));
    const message = `The edit for ${what} would also change ${listed([...descriptions])}.`;
    super(
      values?.isGuessed ? 'cannot-edit' : 'unintended-effect',
      values?.isGuessed ? `${message} No key of the chart's values gives that alone.` : message,
      remedyFor(others, values),
    );
    this.others = others;
  }
}

function remedyFor(others: SideEffect[], values: ThroughValues | undefined): string {
  const orElse = 'If not, have a person give this object a value of its own.';
  if (values && values.keys.length > 0 && others.every(({ chartTarget }) => chartTarget)) {
    const targets = distinct([values.target, ...others.flatMap(({ chartTarget }) => chartTarget ?? [])]);
    return `If that is meant, use \`helm.set_values\` with ${listed(values.keys.map(quoted))}, in one intent for ${targets.length > 1 ? 'each of the targets' : 'target'} ${listed(targets.map(quoted), 10)}. Nest its keys as in a values file. ${orElse}`;
  }
  if (others.every(({ request }) => request)) {
    const requests = distinct(others.flatMap(({ request }) => request ?? []));
    return `If that is meant, ask for the same value there too: add ${listed(requests, 10)} to the intent. ${orElse}`;
  }
  return values?.isGuessed
    ? USE_SET_VALUES
    : 'Have a person make this change, or give this object a value of its own.';
}

export function cannotEdit(
  what: string,
  { target }: RenderUnit,
  isGuessed: boolean,
  setsValues: boolean,
): Refusal {
  if (isGuessed && !setsValues)
    return new Refusal(
      'cannot-edit',
      `No key of the chart's values was found that gives ${what} as wanted.`,
      USE_SET_VALUES,
    );
  return new Refusal(
    'cannot-edit',
    `Proviso cannot do this: none of the edits that it knows for target ${quoted(target.name)} gives ${what} as wanted.`,
    setsValues
      ? 'Check that `values` is nested as in a values file. If it is, have a person make this change where the value is decided.'
      : 'Have a person make this change where the value is decided.',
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

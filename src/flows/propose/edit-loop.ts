import { fieldsOf, isDerived, isGranted, isInOrder, valueOfField } from '../../edit/goals.ts';
import type { Candidate } from '../../edit/editable-value.ts';
import { candidatesFor } from '../../edit/writer.ts';
import type { AgentConfig } from '../../model/config.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { describeField, type FieldChange } from '../../kube/field-diff.ts';
import { isTooLarge } from '../../util/limits.ts';
import { describeObject, type KubeObject, refOf } from '../../kube/object.ts';
import { isReleaseObject, releaseObject, valuesOf } from '../../kube/release.ts';
import { Refusal } from '../../model/verdict.ts';
import type { Goal, DesiredObject } from '../../model/desired-object.ts';
import { listed, quoted } from '../../util/words.ts';
import { untargetedKustomizationsUsing } from '../../render/untargeted-kustomizations.ts';
import type { Layout, RenderUnit } from '../../render/layout.ts';
import { objectionTo, sideEffects } from './edit-proof.ts';

const MOST_RENDERS = 60;

/** What has been tried for one field. */
interface Step {
  desired: DesiredObject;
  field: FieldChange;
  /** All that the intent wishes, and the wishes that this step serves. */
  allowed: readonly DesiredObject[];
  /** What a refusal may name. */
  scope: AgentConfig | null;
}

/**
 * Edits files until the wishes come true, one field at a time. A candidate is taken only if rendering
 * shows that it sets the field and changes nothing else, in any target, that was not also wished.
 */
export async function editUntil(
  start: Layout,
  desiredObjects: readonly DesiredObject[],
  scope: Step['scope'],
): Promise<Layout> {
  let layout = start;
  for (const desired of desiredObjects) layout = await grant(layout, desired, desiredObjects, scope);
  for (const desired of desiredObjects) {
    const unit = await start.part(desired.unit);
    const rendered = await renderedFor(layout, desired);
    if (requiredFields(desired, unit).every((field) => isGranted(rendered, field))) continue;
    throw new Refusal(
      'cannot-edit',
      `The intent's changes to ${describeObject(refOf(desired.object))} undo one another.`,
      'Send them one at a time.',
    );
  }
  return layout;
}

async function grant(
  start: Layout,
  desired: DesiredObject,
  allowed: Step['allowed'],
  scope: Step['scope'],
): Promise<Layout> {
  let layout = start;
  for (const field of requiredFields(desired, await layout.part(desired.unit))) {
    if (!isGranted(await renderedFor(layout, desired), field))
      layout = await writeField(layout, { desired, field, allowed, scope });
  }
  return layout;
}

/** In a rollback through a chart, labels and checksums are left to follow, unless they are all that differs. */
function requiredFields(desired: DesiredObject, { source }: RenderUnit): FieldChange[] {
  const fields = fieldsOf(desired);
  const primary =
    desired.hints && source.releases.length > 0 ? fields.filter((field) => !isDerived(field, [])) : fields;
  return primary.length > 0 ? primary : fields;
}

async function renderedFor(layout: Layout, desired: DesiredObject): Promise<KubeObject | undefined> {
  // A folder of manifests stops being a target when its last object goes.
  if (!desired.wanted && !(await layout.targets()).some(({ id }) => id === desired.unit.target))
    return undefined;
  const unit = await layout.part(desired.unit);
  if (!isReleaseObject(desired.object)) return (await layout.render(unit)).find(desired.object);
  const release = unit.source.releases.find(({ name }) => name === desired.object.metadata.name);
  if (release?.chart.kind !== 'local') return release && releaseObject(release);
  // The `values.yaml` of a chart in this repository is one more layer that can be edited.
  const files = (await unit.source.files(layout.contextFor(unit))).filter((one) => one.kind === 'helm');
  const defaults = files.find((one) => one.release === release)?.defaults;
  return { ...releaseObject(release), values: valuesOf(release.layers, defaults) };
}

async function writeField(layout: Layout, { desired, field, allowed, scope }: Step): Promise<Layout> {
  const unit = await layout.part(desired.unit);
  const current = await renderedFor(layout, desired);
  const goal: Goal = {
    ...field,
    from: valueOfField(current, field.path),
    object: current ?? desired.object,
    hints: desired.hints ?? [],
  };
  const subject = describeObject(refOf(desired.object));
  const whole = `the ${field.to === undefined ? 'removal' : 'addition'} of ${subject}`;
  const what = field.path.length === 0 ? whole : `${quoted(describeField(field.path))} of ${subject}`;
  const isGuessed = unit.source.releases.length > 0 && !isReleaseObject(desired.object);
  const isRollback = desired.hints !== undefined;
  const failedIdeas = new Set<string | undefined>();
  let refusal: Refusal | undefined;
  let ofValuesOnly: Refusal | undefined;
  let renders = 0;

  for await (const candidate of ownFilesFirst(layout, unit, goal)) {
    if (candidate.idea !== undefined && failedIdeas.has(candidate.idea)) continue;
    if (++renders > MOST_RENDERS) break;
    const next = await realised(layout, candidate, allowed, scope);
    if (next instanceof Refusal && candidate.idea === undefined) ofValuesOnly ??= next;
    if (next instanceof Error) continue;
    const rendered = await attempt(renderedFor(next, desired));
    // Every further candidate might take as long to fail.
    if (isTooLarge(rendered)) throw rendered;
    if (
      rendered instanceof ProvisoError ||
      !isGranted(rendered, field) ||
      !isInOrder(rendered, field, isRollback)
    ) {
      failedIdeas.add(candidate.idea);
      continue;
    }
    const objection = await objectionTo(layout, next, what);
    const others = objection ? [] : await sideEffects(layout, next, desired, allowed, scope);
    if (!objection && others.length === 0) return next;
    refusal ??= objection ?? unintended(what, others, isGuessed);
  }
  throw refusal ?? ofValuesOnly ?? cannotEdit(what, unit, isGuessed);
}

/** A file that other targets share is the last resort, even where they would happen not to change. */
async function* ownFilesFirst(layout: Layout, unit: RenderUnit, goal: Goal): AsyncGenerator<Candidate> {
  const shared: Candidate[] = [];
  for (const candidate of candidatesFor(await unit.source.files(layout.contextFor(unit)), goal)) {
    const paths = 'files' in candidate && !candidate.mayBeShared ? [...candidate.files.keys()] : [];
    const isShared =
      (await layout.reachedBy(paths)).length + (await untargetedKustomizationsUsing(layout, paths)).length >
      1;
    if (isShared) shared.push(candidate);
    else yield candidate;
  }
  yield* shared;
}

async function realised(
  layout: Layout,
  candidate: Candidate,
  allowed: Step['allowed'],
  scope: Step['scope'],
): Promise<Layout | Error> {
  if ('files' in candidate) return layout.at(layout.snapshot.withEdits(candidate.files));
  return grant(layout, candidate.desired, [candidate.desired, ...allowed], scope).catch((error: unknown) => {
    if (error instanceof Refusal || error instanceof ProvisoError) return error;
    throw error;
  });
}

function unintended(what: string, others: string[], isGuessed: boolean): Refusal {
  const message = `The edit for ${what} would also change ${listed(others)}.`;
  if (isGuessed)
    return new Refusal(
      'cannot-edit',
      `${message} No key of the chart's values gives that alone.`,
      USE_SET_VALUES,
    );
  return new Refusal(
    'unintended-effect',
    message,
    'Add the same change for those to the intent, or have a person give this object a value of its own.',
  );
}

const USE_SET_VALUES =
  'Use `helm.set_values` with the key that you mean; its card shows all that the key changes.';

function cannotEdit(what: string, { target }: RenderUnit, isGuessed: boolean): Refusal {
  if (isGuessed)
    return new Refusal(
      'cannot-edit',
      `No key of the chart's values was found that gives ${what} as wanted.`,
      USE_SET_VALUES,
    );
  const message = `No edit to the files of target ${quoted(target.name)} gives ${what} as wanted: something else decides it.`;
  return new Refusal('cannot-edit', message, 'Have a person make this change where the value is decided.');
}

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
import type { Goal, Wish } from '../../model/desired-object.ts';
import { listed, quoted } from '../../util/words.ts';
import { bystandersUsing } from '../../render/untargeted-kustomizations.ts';
import type { Layout, Part } from '../../render/layout.ts';
import { objectionTo, sideEffects } from './edit-proof.ts';

const MOST_RENDERS = 60;

/** What has been tried for one field. */
interface Step {
  wish: Wish;
  field: FieldChange;
  /** All that the intent wishes, and the wishes that this step serves. */
  allowed: readonly Wish[];
  /** What a refusal may name. */
  scope: AgentConfig | null;
}

/**
 * Edits files until the wishes come true, one field at a time. A candidate is taken only if rendering
 * shows that it sets the field and changes nothing else, in any target, that was not also wished.
 */
export async function editUntil(
  start: Layout,
  wishes: readonly Wish[],
  scope: Step['scope'],
): Promise<Layout> {
  let layout = start;
  for (const wish of wishes) layout = await grant(layout, wish, wishes, scope);
  for (const wish of wishes) {
    const part = await start.part(wish.part);
    const rendered = await renderedFor(layout, wish);
    if (requiredFields(wish, part).every((field) => isGranted(rendered, field))) continue;
    throw new Refusal(
      'cannot-edit',
      `The intent's changes to ${describeObject(refOf(wish.object))} undo one another.`,
      'Send them one at a time.',
    );
  }
  return layout;
}

async function grant(
  start: Layout,
  wish: Wish,
  allowed: Step['allowed'],
  scope: Step['scope'],
): Promise<Layout> {
  let layout = start;
  for (const field of requiredFields(wish, await layout.part(wish.part))) {
    if (!isGranted(await renderedFor(layout, wish), field))
      layout = await writeField(layout, { wish, field, allowed, scope });
  }
  return layout;
}

/** In a rollback through a chart, labels and checksums are left to follow, unless they are all that differs. */
function requiredFields(wish: Wish, { source }: Part): FieldChange[] {
  const fields = fieldsOf(wish);
  const primary =
    wish.hints && source.releases.length > 0 ? fields.filter((field) => !isDerived(field, [])) : fields;
  return primary.length > 0 ? primary : fields;
}

async function renderedFor(layout: Layout, wish: Wish): Promise<KubeObject | undefined> {
  // A folder of manifests stops being a target when its last object goes.
  if (!wish.wanted && !(await layout.targets()).some(({ id }) => id === wish.part.target)) return undefined;
  const part = await layout.part(wish.part);
  if (!isReleaseObject(wish.object)) return (await layout.render(part)).find(wish.object);
  const release = part.source.releases.find(({ name }) => name === wish.object.metadata.name);
  if (release?.chart.kind !== 'local') return release && releaseObject(release);
  // The `values.yaml` of a chart in this repository is one more layer that can be edited.
  const files = (await part.source.files(layout.contextFor(part))).filter((one) => one.kind === 'helm');
  const defaults = files.find((one) => one.release === release)?.defaults;
  return { ...releaseObject(release), values: valuesOf(release.layers, defaults) };
}

async function writeField(layout: Layout, { wish, field, allowed, scope }: Step): Promise<Layout> {
  const part = await layout.part(wish.part);
  const current = await renderedFor(layout, wish);
  const goal: Goal = {
    ...field,
    from: valueOfField(current, field.path),
    object: current ?? wish.object,
    hints: wish.hints ?? [],
  };
  const subject = describeObject(refOf(wish.object));
  const whole = `the ${field.to === undefined ? 'removal' : 'addition'} of ${subject}`;
  const what = field.path.length === 0 ? whole : `${quoted(describeField(field.path))} of ${subject}`;
  const isGuessed = part.source.releases.length > 0 && !isReleaseObject(wish.object);
  const isRollback = wish.hints !== undefined;
  const failedIdeas = new Set<string | undefined>();
  let refusal: Refusal | undefined;
  let ofCarrier: Refusal | undefined;
  let renders = 0;

  for await (const candidate of ownFilesFirst(layout, part, goal)) {
    if (candidate.idea !== undefined && failedIdeas.has(candidate.idea)) continue;
    if (++renders > MOST_RENDERS) break;
    const next = await realised(layout, candidate, allowed, scope);
    if (next instanceof Refusal && candidate.idea === undefined) ofCarrier ??= next;
    if (next instanceof Error) continue;
    const rendered = await attempt(renderedFor(next, wish));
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
    const others = objection ? [] : await sideEffects(layout, next, wish, allowed, scope);
    if (!objection && others.length === 0) return next;
    refusal ??= objection ?? unintended(what, others, isGuessed);
  }
  throw refusal ?? ofCarrier ?? cannotEdit(what, part, isGuessed);
}

/** A file that other targets share is the last resort, even where they would happen not to change. */
async function* ownFilesFirst(layout: Layout, part: Part, goal: Goal): AsyncGenerator<Candidate> {
  const shared: Candidate[] = [];
  for (const candidate of candidatesFor(await part.source.files(layout.contextFor(part)), goal)) {
    const paths = 'files' in candidate && !candidate.mayBeShared ? [...candidate.files.keys()] : [];
    const isShared =
      (await layout.reachedBy(paths)).length + (await bystandersUsing(layout, paths)).length > 1;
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
  return grant(layout, candidate.wish, [candidate.wish, ...allowed], scope).catch((error: unknown) => {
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

function cannotEdit(what: string, { target }: Part, isGuessed: boolean): Refusal {
  if (isGuessed)
    return new Refusal(
      'cannot-edit',
      `No key of the chart's values was found that gives ${what} as wanted.`,
      USE_SET_VALUES,
    );
  const message = `No edit to the files of target ${quoted(target.name)} gives ${what} as wanted: something else decides it.`;
  return new Refusal('cannot-edit', message, 'Have a person make this change where the value is decided.');
}

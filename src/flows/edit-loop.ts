import type { Candidate } from '../edit/place.ts';
import { candidatesFor } from '../edit/writer.ts';
import { isGuardedPath } from '../model/config.ts';
import { attempt, ProvisoError } from '../model/errors.ts';
import { describeField, diffFields, type FieldChange } from '../model/field-diff.ts';
import { describeObject, identityOf, type KubeObject, refOf } from '../model/object.ts';
import { Refusal } from '../model/verdict.ts';
import { listed, quoted } from '../model/words.ts';
import type { Layout } from '../render/layout.ts';
import { compare, reach } from '../render/reach.ts';

/** An object as an intent wants one target to render it. */
export interface Wish {
  target: string;
  wanted: KubeObject;
}

const MOST_CANDIDATES = 40;

/**
 * Edits files until the wishes come true, one field at a time. A candidate is taken only if rendering
 * shows that it sets the field and changes nothing else, in any target, that was not also wished.
 */
export async function editUntil(start: Layout, wishes: readonly Wish[]): Promise<Layout> {
  let layout = start;
  for (const wish of wishes) {
    for (;;) {
      const current = await renderedFor(layout, wish);
      const [change] = diffFields(current, wish.wanted);
      if (!change || !current) break;
      layout = await writeField(layout, { wish, current, change }, wishes);
    }
  }
  return layout;
}

interface Goal {
  wish: Wish;
  current: KubeObject;
  change: FieldChange;
}

async function writeField(layout: Layout, goal: Goal, wishes: readonly Wish[]): Promise<Layout> {
  const { wish, current, change } = goal;
  const field = `${quoted(describeField(change.path))} of ${describeObject(refOf(current))}`;
  let refusal: Refusal | undefined;
  let tried = 0;
  for await (const candidate of ownFilesFirst(layout, goal)) {
    if (++tried > MOST_CANDIDATES) break;
    const next = layout.at(layout.snapshot.withEdits(candidate));
    if (!(await setsField(next, goal))) continue;
    const guarded = candidate.keys().find(isGuardedPath);
    if (guarded !== undefined) {
      refusal ??= new Refusal(
        'out-of-scope',
        `${field} is set in ${quoted(guarded)}, which no intent may change.`,
        'Have a person make this change.',
      );
      continue;
    }
    const others = await sideEffects(layout, next, candidate, wishes);
    if (others.length === 0) return next;
    refusal ??= new Refusal(
      'unintended-effect',
      `Setting ${field} in ${listed([...candidate.keys()].map(quoted))} would also change ${listed(others)}.`,
      'Add the same change for those to the intent, or have a person give this object a value of its own.',
    );
  }
  throw (
    refusal ??
    new Refusal(
      'cannot-edit',
      `No edit to the files of target ${quoted(wish.target)} sets ${field}: something else decides it.`,
      'Have a person make this change where the value is decided.',
    )
  );
}

/** A file that other targets share is the last resort, even where they would happen not to change. */
async function* ownFilesFirst(layout: Layout, { wish, current, change }: Goal): AsyncGenerator<Candidate> {
  const source = await layout.source(await layout.target(wish.target));
  const shared: Candidate[] = [];
  for (const candidate of candidatesFor(await source.files(), current, change)) {
    if ((await layout.reachedBy(candidate.keys())).length > 1) shared.push(candidate);
    else yield candidate;
  }
  yield* shared;
}

async function renderedFor(layout: Layout, { target, wanted }: Wish): Promise<KubeObject | undefined> {
  return (await layout.render(await layout.target(target))).find(wanted);
}

async function setsField(next: Layout, { wish, change }: Goal): Promise<boolean> {
  const rendered = await attempt(renderedFor(next, wish));
  if (rendered === undefined || rendered instanceof ProvisoError) return false;
  const field = describeField(change.path);
  return !diffFields(rendered, wish.wanted).some(({ path }) => describeField(path) === field);
}

/** What the candidate changes that no wish asks for, in words. */
async function sideEffects(
  layout: Layout,
  next: Layout,
  candidate: Candidate,
  wishes: readonly Wish[],
): Promise<string[]> {
  const effects = (await reach(layout, next, [...candidate.keys()])).map(async (reached) => {
    const where = `target ${quoted(reached.target.name)}`;
    const compared = await attempt(compare(layout, next, reached));
    if (compared instanceof ProvisoError) return [`${where}, which cannot be rendered to check`];
    return compared.objects.flatMap(({ before, after, object }) => {
      const wish = wishes.find(
        ({ target, wanted }) => target === reached.target.name && identityOf(wanted) === identityOf(object),
      );
      if (wish && isCloser(before, after, wish.wanted)) return [];
      return [`${wish ? 'other fields of ' : ''}${describeObject(refOf(object))} in ${where}`];
    });
  });
  return (await Promise.all(effects)).flat();
}

/** Whether all that still differs from the wish already differed, in the same way. */
function isCloser(
  before: KubeObject | undefined,
  after: KubeObject | undefined,
  wanted: KubeObject,
): boolean {
  const gaps = (object: KubeObject | undefined): string[] =>
    diffFields(object, wanted).map(({ path, from }) => JSON.stringify([describeField(path), from]));
  const earlier = new Set(gaps(before));
  return gaps(after).every((gap) => earlier.has(gap));
}

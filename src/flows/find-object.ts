import type { Action, ObjectChoice } from '../intent/action.ts';
import type { AgentConfig } from '../model/config.ts';
import { attempt, ProvisoError } from '../model/errors.ts';
import { matchesAny } from '../model/globs.ts';
import { type KubeObject, pathName, refOf } from '../model/object.ts';
import type { Target } from '../model/target.ts';
import { Refusal } from '../model/verdict.ts';
import { listed, nearest, quoted } from '../model/words.ts';
import type { Layout } from '../render/layout.ts';
import type { Rendering } from '../render/rendering.ts';

export interface Subject {
  target: Target;
  object: KubeObject;
}

type Seeker = Pick<Action<ObjectChoice>, 'accepts' | 'subject'>;

/** The one rendered object that a change names. An agent learns nothing of targets outside its scope. */
export async function findObject(
  layout: Layout,
  choice: ObjectChoice,
  action: Seeker,
  scope: AgentConfig | null,
): Promise<Subject> {
  const isVisible = ({ name }: Pick<Target, 'name'>): boolean =>
    scope === null || matchesAny(scope.targets, name);
  const possible = await targetsThatMayHold(layout, choice, isVisible);
  const results = await Promise.all(
    possible.map(async (target) => ({ target, rendering: await attempt(layout.render(target)) })),
  );
  const rendered = results.flatMap(({ target, rendering }) =>
    rendering instanceof ProvisoError ? [] : [{ target, rendering }],
  );
  const subjects = (objectsOf: (rendering: Rendering) => KubeObject[]): Subject[] =>
    rendered.flatMap(({ target, rendering }) =>
      objectsOf(rendering)
        .filter((object) => refOf(object).namespace === choice.namespace && action.accepts(object))
        .map((object) => ({ target, object })),
    );

  const named = subjects((rendering) => rendering.named(choice.name)).filter(
    ({ object }) => object.kind.toLowerCase() === (choice.kind ?? object.kind).toLowerCase(),
  );
  const matches = named.filter(({ target }) => isVisible(target));
  const [match, another] = matches;
  if (match && !another) return match;
  if (another) {
    const choices = matches.map(({ target, object }) =>
      quoted(`kind: ${object.kind}, target: ${target.name}`),
    );
    throw new ProvisoError(
      'bad-intent',
      `${quoted(pathName(choice))} is ambiguous: add ${listed(choices, 20, 'or')}`,
    );
  }
  if (scope && named.length > 0) throw outsideScope(quoted(pathName(choice)), scope);
  for (const { target, rendering } of results) {
    if (rendering instanceof ProvisoError && isVisible(target)) {
      throw new Refusal(
        'facts-unavailable',
        `Target ${quoted(target.name)} cannot be rendered: ${rendering.message}`,
        'Put that right, then try again.',
      );
    }
  }
  const known = subjects((rendering) => rendering.all()).filter(({ target }) => isVisible(target));
  throw notFound(choice, action, known);
}

/** A namespace comes from a target's settings or from one of its files, so no other target needs rendering. */
async function targetsThatMayHold(
  layout: Layout,
  { namespace, target }: ObjectChoice,
  isVisible: (target: Target) => boolean,
): Promise<Target[]> {
  const all = await layout.targets();
  if (target !== undefined) {
    const chosen = all.filter(({ name }) => name === target);
    if (chosen.length > 0) return chosen;
    const offers = nearest(
      target,
      all.filter(isVisible).map(({ name }) => name),
      5,
    ).map(quoted);
    throw new ProvisoError(
      'bad-intent',
      `there is no target ${quoted(target)}; the nearest: ${listed(offers, 5, 'or') || 'none'}`,
    );
  }
  const mentioning = new Set(await layout.reachedBy(await layout.snapshot.filesHolding([namespace])));
  return all.filter((one) => (one.namespace ?? 'default') === namespace || mentioning.has(one));
}

function outsideScope(what: string, scope: AgentConfig): Refusal {
  return new Refusal(
    'out-of-scope',
    `${what} is outside the targets of agent ${quoted(scope.name)} (${listed(scope.targets.map(quoted), 10) || 'none'}).`,
    "Have a person make this change, or add the target to the agent's `targets`.",
  );
}

function notFound(choice: ObjectChoice, action: Seeker, known: Subject[]): Refusal {
  const missing = `Git has no ${choice.kind ?? action.subject} named ${quoted(pathName(choice))}.`;
  const offers = nearest(
    choice.name,
    known.map(({ object }) => refOf(object).name),
    3,
  ).map(quoted);
  if (offers.length === 0) {
    return new Refusal(
      'facts-unavailable',
      missing,
      `Check the namespace: no target renders any in ${quoted(choice.namespace)}.`,
    );
  }
  return new Refusal(
    'facts-unavailable',
    `${missing} The nearest names: ${offers.join(', ')}.`,
    `Check the name: did you mean ${listed(offers, 3, 'or')}?`,
  );
}

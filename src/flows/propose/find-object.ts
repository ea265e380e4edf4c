import type { ObjectChoice, ReleaseChoice, Subject } from '../../intent/action.ts';
import type { AgentConfig } from '../../model/config.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { type KubeObject, pathName, refOf, withoutHash } from '../../kube/object.ts';
import { isReachable } from '../../model/agent-scope.ts';
import { isReleaseObject, releaseObject } from '../../kube/release.ts';
import type { Target } from '../../model/target.ts';
import { Refusal } from '../../model/verdict.ts';
import { listed, nearest, quoted } from '../../util/words.ts';
import { describePart, type Layout, type Part } from '../../render/layout.ts';

export interface Found {
  part: Part;
  object: KubeObject;
}

interface Search {
  found: Found[];
  failures: { part: Part; error: ProvisoError }[];
}

/** With these, a file can spell a name that a search does not find. */
const ESCAPES = ['\\x', '\\u', '\\U'];

/** Finds what an intent names. An agent learns nothing of targets outside its scope. */
export class Finder {
  readonly #layout: Layout;
  readonly #scope: AgentConfig | null;

  constructor(layout: Layout, scope: AgentConfig | null) {
    this.#layout = layout;
    this.#scope = scope;
  }

  /** `created` are the objects that the intent itself adds. */
  async object(choice: ObjectChoice, subject: Subject, created: readonly Found[] = []): Promise<Found> {
    const namespace = choice.namespace ?? null;
    const fits = (object: KubeObject): boolean => isOfKind(object, choice, subject);
    const isNamed = (object: KubeObject): boolean => isChosen(object, choice, subject);
    const targets = await this.#targetsFor(choice);
    // A chart for another namespace is rendered only if the object is nowhere else.
    const near = (await this.#partsOf(await this.#mayName(targets, choice.name))).filter(
      ({ ref, target }) => ref.release === undefined || target.namespace === namespace,
    );
    let search = await this.#search(near, choice.name, isNamed);
    const parts = search.found.length === 0 ? await this.#partsOf(targets) : near;
    if (search.found.length === 0) search = await this.#search(parts, choice.name, isNamed);
    const fresh = created.filter(
      ({ part, object }) => isNamed(object) && part.target.name === (choice.target ?? part.target.name),
    );
    const match = this.#theOne([...search.found, ...fresh], quoted(pathName(choice)));
    if (match) return match;

    const missing = `Git has no ${choice.kind ?? subject.noun} named ${quoted(pathName(choice))}.`;
    const failures = search.failures.filter(({ part }) => this.#isVisible(part.target));
    const failure =
      failures.find(({ part }) => choice.name.includes(part.target.controller?.name ?? '\0')) ?? failures[0];
    if (failure) throw renderRefusal(failure.part, failure.error);
    const known = (
      await this.#search(
        parts.filter(({ target }) => this.#isVisible(target)),
        '',
        fits,
      )
    ).found;
    const offers = nearest(
      choice.name,
      known.map(({ object }) => withoutHash(refOf(object).name)),
      3,
    ).map(quoted);
    if (offers.length > 0)
      throw new Refusal(
        'facts-unavailable',
        `${missing} The nearest names: ${offers.join(', ')}.`,
        `Check the name: did you mean ${listed(offers, 3, 'or')}?`,
      );
    throw new Refusal(
      'facts-unavailable',
      missing,
      namespace === null
        ? 'Give `namespace`, unless the object is cluster-scoped.'
        : `Check the namespace: no target renders any in ${quoted(namespace)}.`,
    );
  }

  async release(choice: ReleaseChoice): Promise<Found> {
    const { target, namespace, name } = choice;
    const parts = await this.#partsOf(await this.#targetsFor(choice));
    const all = parts.flatMap((part) =>
      part.source.releases.map((release) => ({ part, object: releaseObject(release) })),
    );
    const wanted = name === undefined ? undefined : pathName({ namespace, name });
    const isMeant = ({ part, object }: Found): boolean =>
      wanted === undefined || (part.ref.release ?? pathName(refOf(object))) === wanted;
    const match = this.#theOne(all.filter(isMeant), quoted(wanted ?? target ?? ''));
    if (match) return match;
    for (const part of parts.filter(
      (one) => this.#isVisible(one.target) && (one.ref.release ?? wanted) === wanted,
    )) {
      const rendering = await attempt(this.#layout.render(part));
      if (rendering instanceof ProvisoError) throw renderRefusal(part, rendering);
    }
    const names = all
      .filter(({ part }) => this.#isVisible(part.target))
      .map(({ part, object }) => part.ref.release ?? pathName(refOf(object)));
    const offers = nearest(wanted ?? '', names, 3).map(quoted);
    const remedy =
      offers.length > 0
        ? `Check the name: did you mean ${listed(offers, 3, 'or')}?`
        : 'Use a `k8s.*` action, which needs no chart.';
    throw new Refusal(
      'facts-unavailable',
      wanted === undefined
        ? `Target ${quoted(target ?? '')} renders no chart.`
        : `Git has no Helm release ${quoted(wanted)}.`,
      remedy,
    );
  }

  /** Where a new object goes: the named target, or the one that has its namespace. */
  async home(namespace: string | undefined, target: string | undefined): Promise<Part> {
    const parts = (await this.#partsOf(await this.#targetsFor({ namespace, target }))).filter(
      ({ ref }) => ref.release === undefined,
    );
    const { found } = await this.#search(
      target === undefined ? parts : [],
      namespace ?? '',
      (object) => refOf(object).namespace === namespace,
    );
    const homes = parts.filter(
      (part) =>
        target !== undefined || part.target.namespace === namespace || found.some((one) => one.part === part),
    );
    const [home, another] = homes.filter((part) => this.#isVisible(part.target));
    if (home && !another) return home;
    if (!home && homes.length > 0)
      throw this.#outsideScope(`Target ${quoted(target ?? 'of that namespace')}`);
    const choices = (another ? homes.map((part) => part.target) : await this.#layout.targets()).filter(
      (one) => this.#isVisible(one),
    );
    throw new ProvisoError(
      'bad-intent',
      `${another ? 'several targets have' : 'no target has'} the new object's namespace: set \`target\` to ${listed(
        choices.map(({ name }) => quoted(name)),
        20,
        'or',
      )}`,
    );
  }

  #theOne(found: Found[], what: string): Found | undefined {
    const [match, ...others] = found.filter(({ part }) => this.#isVisible(part.target));
    if (!match && found.length > 0) throw this.#outsideScope(what);
    if (!match || others.length === 0) return match;
    const choices = [match, ...others].map(({ part, object }) => {
      const { namespace, name } =
        part.target.controller?.kind === 'HelmRelease' ? part.target.controller : refOf(object);
      return quoted(
        `${isReleaseObject(object) ? `namespace: ${namespace}, name: ${name}` : `kind: ${object.kind}`}, target: ${part.target.name}`,
      );
    });
    throw new ProvisoError('bad-intent', `${what} is ambiguous: add ${listed(choices, 20, 'or')}`);
  }

  async #search(parts: Part[], mention: string, accepts: (object: KubeObject) => boolean): Promise<Search> {
    const look = async (part: Part): Promise<KubeObject[]> =>
      (await this.#layout.render(part)).mentioning(mention).filter(accepts);
    const results = await Promise.all(
      parts.map(async (part) => ({ part, result: await attempt(look(part)) })),
    );
    return {
      found: results.flatMap(({ part, result }) =>
        result instanceof ProvisoError ? [] : result.map((object) => ({ part, object })),
      ),
      failures: results.flatMap(({ part, result }) =>
        result instanceof ProvisoError ? [{ part, error: result }] : [],
      ),
    };
  }

  /** A namespace comes from a target's settings or from one of its files, so no other target needs rendering. */
  async #targetsFor({ namespace, target }: ReleaseChoice): Promise<Target[]> {
    const layout = this.#layout;
    const all = await layout.targets();
    let chosen = all.filter(({ name }) => name === (target ?? name));
    if (target !== undefined && chosen.length === 0) {
      const offers = nearest(
        target,
        all.filter((one) => this.#isVisible(one)).map(({ name }) => name),
        5,
      ).map(quoted);
      throw new ProvisoError(
        'bad-intent',
        `there is no target ${quoted(target)}; the nearest: ${listed(offers, 5, 'or') || 'none'}`,
      );
    }
    if (target === undefined && namespace !== undefined) {
      const mentioning = new Set(await layout.reachedBy(await layout.snapshot.filesHolding([namespace])));
      chosen = all.filter(
        (one) =>
          (one.namespace ?? 'default') === namespace ||
          mentioning.has(one) ||
          JSON.stringify(one.recipes).includes(`"${namespace}"`),
      );
    }
    return chosen;
  }

  /** Many targets may share a namespace, and those that cannot have an object of this name need no rendering. */
  async #mayName(targets: Target[], name: string): Promise<Target[]> {
    if (targets.length <= 1) return targets;
    const written = withoutHash(name);
    const [files, sources] = await Promise.all([
      this.#layout.snapshot.filesHolding([written, 'helm.toolkit.fluxcd.io', ...ESCAPES]),
      this.#layout.sources(),
    ]);
    const mentioning = new Set(files);
    return targets.filter((target) => {
      const source = sources.get(target);
      return (
        !source?.spellsOutNames ||
        source.inputs.includeAny(mentioning) ||
        JSON.stringify(source.settings).includes(written)
      );
    });
  }

  async #partsOf(targets: Target[]): Promise<Part[]> {
    return (await Promise.all(targets.map((target) => this.#layout.parts(target)))).flat();
  }

  #isVisible({ name }: Target): boolean {
    return isReachable(this.#scope, this.#layout.config.policy, 'targets', name);
  }

  #outsideScope(what: string): Refusal {
    const message = `${what} is outside the targets of agent ${quoted(this.#scope?.name ?? '')} (${listed(this.#scope?.targets.map(quoted) ?? [], 10) || 'none'}).`;
    return new Refusal(
      'out-of-scope',
      message,
      "Have a person make this change, or add the target to the agent's `targets`.",
    );
  }
}

function isChosen(object: KubeObject, choice: ObjectChoice, subject: Subject): boolean {
  const { name } = refOf(object);
  return isOfKind(object, choice, subject) && [name, withoutHash(name)].includes(choice.name);
}

function isOfKind(object: KubeObject, { namespace, kind }: ObjectChoice, subject: Subject): boolean {
  return (
    refOf(object).namespace === (namespace ?? null) &&
    subject.accepts(object) &&
    object.kind.toLowerCase() === (kind ?? object.kind).toLowerCase()
  );
}

function renderRefusal(part: Part, error: ProvisoError): Refusal {
  const remedy =
    error.code === 'chart-unavailable'
      ? 'Use `helm.set_values`, which needs no chart.'
      : 'Put that right, then try again.';
  return new Refusal(
    'facts-unavailable',
    `${describePart(part)} cannot be rendered: ${error.message}`,
    remedy,
  );
}

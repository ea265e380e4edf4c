import type { Cluster } from '../../cluster/cluster.ts';
import { typeOf } from '../../cluster/kinds.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { listAt, stringAt } from '../../util/json.ts';
import { type KubeObject, refOf, withoutHash } from '../../kube/object.ts';
import type { Target } from '../../model/target.ts';
import { Refusal } from '../../model/verdict.ts';
import { distinct, listed, quoted } from '../../util/words.ts';
import type { Layout } from '../../render/layout.ts';
import { clusterAmbiguity } from '../../flows/base.ts';
import { assertMayReach, mayReach, type Session } from '../../app/callers/session.ts';

export interface ViewScope {
  namespace: string;
  target?: string | undefined;
}

export interface Named {
  kind: string;
  name: string;
}

/** What a target puts into one namespace, going by Git. */
interface Share {
  target: Target;
  objects: KubeObject[];
  secrets: string[];
  isPresent: boolean;
}

/** The part of one namespace of one cluster that an agent may see. */
export interface View {
  namespace: string;
  /** Whether a target that is not in view deploys there too. */
  isShared: boolean;
  shares: readonly Share[];
  cluster(): Promise<Cluster>;
}

const OWNER_KINDS = ['ReplicaSet', 'Job', 'StatefulSet', 'DaemonSet', 'Deployment'];
const LONGEST_CHAIN = 6;

/** Scope is settled from Git alone, before any cluster is asked. */
export async function openView(session: Session, { namespace, target }: ViewScope): Promise<View> {
  assertMayReach(session, 'namespaces', namespace);
  if (target !== undefined) assertMayReach(session, 'targets', target);
  const { base, access } = session;
  const present = await sharesIn(base.layout, namespace);
  const shares = present.filter(
    ({ target: { name } }) => name === (target ?? name) && mayReach(session, 'targets', name),
  );
  const first = shares[0]?.target;
  if (!first)
    throw new Refusal(
      'out-of-scope',
      `${target === undefined ? 'No target of this agent deploys' : `Target ${quoted(target)} does not deploy`} to ${quoted(namespace)}.`,
      'Call list_targets for the targets and their namespaces.',
    );
  const all = await base.layout.targets();
  if (shares.some((share) => share.target.context !== first.context)) {
    const names = shares.map((share) => quoted(share.target.name));
    throw new ProvisoError(
      'bad-request',
      `${quoted(namespace)} is in several clusters: set \`target\` to ${listed(names, 20, 'or')}`,
    );
  }
  // A target without a context may be in any cluster.
  const isShared = present.some(
    (share) => !shares.includes(share) && (share.target.context ?? first.context) === first.context,
  );
  const cluster = async (): Promise<Cluster> => {
    const ambiguity = clusterAmbiguity(first, all);
    if (ambiguity)
      throw new Refusal('facts-unavailable', `No cluster was read: ${ambiguity}.`, 'Ask a person to set it.');
    if (access.basis === 'git')
      throw new Refusal(
        'facts-unavailable',
        'Proviso runs without access to a cluster here.',
        'Ask a person to give it a read-only kubeconfig and, with several repositories, to set `PROVISO_TRUSTED_REPOSITORIES`.',
      );
    return access.open(first.context);
  };
  return { namespace, isShared, shares, cluster };
}

export async function sharesIn(layout: Layout, namespace: string): Promise<Share[]> {
  const mentioning = new Set(await layout.reachedBy(await layout.snapshot.filesHolding([namespace])));
  const candidates = (await layout.targets()).filter(
    (target) =>
      (target.namespace ?? 'default') === namespace ||
      mentioning.has(target) ||
      JSON.stringify(target.recipes).includes(`"${namespace}"`),
  );
  const shares = await Promise.all(candidates.map((target) => shareOf(layout, target, namespace)));
  return shares.filter(({ isPresent }) => isPresent);
}

async function shareOf(layout: Layout, target: Target, namespace: string): Promise<Share> {
  const share: Share = { target, objects: [], secrets: [], isPresent: false };
  for (const unit of await layout.units(target)) {
    const isThere = unit.target.namespace === namespace;
    if (unit.ref.release !== undefined && !isThere) continue;
    const rendering = await attempt(layout.render(unit));
    // What cannot be rendered may put anything there.
    if (rendering instanceof ProvisoError) {
      share.isPresent ||= isThere || unit.target.namespace === null;
      continue;
    }
    share.objects.push(...rendering.all().filter((object) => refOf(object).namespace === namespace));
    share.secrets.push(...rendering.secretValues());
    share.isPresent ||= isThere || share.objects.length > 0;
  }
  return share;
}

/** The namespaces that a target names, without rendering the charts of its HelmReleases. */
export async function namespacesOf(layout: Layout, target: Target): Promise<string[]> {
  const rendering = await attempt(layout.render(await layout.mainUnit(target)));
  const objects = rendering instanceof ProvisoError ? [] : rendering.all();
  return distinct([
    ...(await layout.units(target)).flatMap((unit) => unit.target.namespace ?? []),
    ...objects.flatMap((object) => refOf(object).namespace ?? []),
  ]);
}

export async function listIn(view: View, kind: string): Promise<KubeObject[]> {
  return (await view.cluster()).list(typeOf(kind), view.namespace);
}

export function namedOf(object: KubeObject): Named {
  return { kind: object.kind, name: refOf(object).name };
}

/** An object and then its owners, nearest first. `object` spares a look-up. */
export async function lineageOf(view: View, start: Named, object?: KubeObject): Promise<Named[]> {
  const lineage = [start];
  let owner = await ownerOf(view, start, object);
  while (owner && lineage.push(owner) < LONGEST_CHAIN) owner = await ownerOf(view, owner);
  return lineage;
}

const indexes = new WeakMap<View, Map<string, Promise<Map<string, KubeObject>>>>();

async function find(view: View, { kind, name }: Named): Promise<KubeObject | undefined> {
  if (kind !== 'Pod' && !OWNER_KINDS.includes(kind)) return undefined;
  const byKind = indexes.get(view) ?? new Map<string, Promise<Map<string, KubeObject>>>();
  const index =
    byKind.get(kind) ??
    listIn(view, kind).then((objects) => new Map(objects.map((one) => [refOf(one).name, one])));
  indexes.set(view, byKind.set(kind, index));
  return (await index).get(name);
}

async function ownerOf(view: View, named: Named, known?: KubeObject): Promise<Named | undefined> {
  const object = known ?? (await find(view, named));
  if (object) {
    const [owner] = listAt(object.metadata, 'ownerReferences');
    return owner ? { kind: stringAt(owner, 'kind') ?? '', name: stringAt(owner, 'name') ?? '' } : undefined;
  }
  if (named.kind !== 'Pod') return undefined;
  // Events outlast a pod, and its name is its owner's with one more part.
  const name = named.name.replace(/-[^-]+$/, '');
  for (const kind of OWNER_KINDS.slice(0, -1)) if (await find(view, { kind, name })) return { kind, name };
  return undefined;
}

function stableName({ kind, name }: Named): string {
  return kind === 'ConfigMap' ? withoutHash(name) : name;
}

export function targetOf({ shares }: View, lineage: readonly Named[]): string | undefined {
  const isOne = (object: KubeObject): boolean =>
    lineage.some((one) => one.kind === object.kind && stableName(one) === stableName(namedOf(object)));
  return shares.find(({ objects }) => objects.some(isOne))?.target.name;
}

/** In a namespace shared with another target, only what the agent's own targets render, and what that owns. */
export function isVisible(view: View, lineage: readonly Named[]): boolean {
  return !view.isShared || targetOf(view, lineage) !== undefined;
}

export interface Choice {
  kind?: string | undefined;
  name?: string | undefined;
}

export function isChosen({ kind, name }: Choice, one: Named): boolean {
  return (
    one.kind.toLowerCase() === (kind ?? one.kind).toLowerCase() &&
    [one.name, stableName(one)].includes(name ?? one.name)
  );
}

export interface Seen {
  object: KubeObject;
  lineage: Named[];
}

export async function visibleOf(view: View, kind: string): Promise<Seen[]> {
  const seen = await Promise.all(
    (await listIn(view, kind)).map(async (object) => ({
      object,
      lineage: await lineageOf(view, namedOf(object), object),
    })),
  );
  return seen.filter(({ lineage }) => isVisible(view, lineage));
}

/** The pods in view that have the name, or belong to something that has. */
export async function podsOf(view: View, choice: Choice): Promise<Seen[]> {
  return (await visibleOf(view, 'Pod')).filter(({ lineage }) => lineage.some((one) => isChosen(choice, one)));
}

/** The same words whether it does not exist or is another target's. */
export function notInView({ namespace }: View, noun: string, name: string): ProvisoError {
  return new ProvisoError(
    'not-found',
    `there is no ${noun} ${quoted(name)} in ${quoted(namespace)} that this agent may see; list_resources and get_pods give the names`,
  );
}

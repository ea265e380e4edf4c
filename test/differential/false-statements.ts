import { isDeepStrictEqual } from 'node:util';
import type { Facts } from '../../src/model/facts.ts';
import { isHook } from './generate/application.ts';
import { allOf, endpointsOf, nameOf, ownerOf } from './run/snapshot.ts';

const WORKLOADS = /^(?:Deployment|StatefulSet|DaemonSet|Job)\//;
const MANIFESTS =
  /^(?:Deployment|StatefulSet|DaemonSet|Job|Service|ConfigMap|PersistentVolumeClaim|Horizontal\w+)\//;

const named = ({ kind, name }) => `${kind}/${name}`;
const sorted = (names: string[]) => [...new Set(names)].toSorted();
const uidOf = (object) => object?.metadata.uid;
const differs = (what, said, happened) =>
  isDeepStrictEqual(said, happened)
    ? []
    : [`${what}: the card says ${JSON.stringify(said)}, and it was ${JSON.stringify(happened)}`];

export const saysUnknown = ({ unknown, affectedPods, undo }: Facts) =>
  unknown.length > 0 || affectedPods === null || undo.kind === null;

/** Each statement of the facts that the cluster contradicts. Silence about an object says that nothing happens to it. */
export function falseStatements(facts: Facts, observed): string[] {
  if (facts.unavailable.length > 0) return [`it could not be measured: ${JSON.stringify(facts.unavailable)}`];
  // Where the card says that the sync waits for a person, the merge alone must do nothing.
  if (facts.targets.some(({ appliedBy }) => appliedBy?.automatic === false))
    return objects({ ...facts, objects: [], workloads: [] }, observed);
  const rejections = facts.objects.filter(({ dryRun }) => dryRun === 'rejected').map(({ note }) => note);
  const isDeferred = facts.objects.some(({ dryRun }) => dryRun === 'deferred');
  // A sync that fails stops halfway, so the card's statement is that it fails.
  if (rejections.length > 0)
    return observed.failure ? [] : [`the sync passed, despite: ${rejections.join('; ')}`];
  if (observed.failure)
    return isDeferred ? [] : [`the dry-run passed, and the sync failed: ${observed.failure}`];

  const blocked = facts.obstacles.filter(({ type }) => type === 'admission').map(named);
  if (observed.refusals.size > 0)
    return [...observed.refusals].flatMap(([name, message]) =>
      facts.obstacles.map(named).includes(name)
        ? []
        : `${name} has no obstacle, and was refused a pod: ${message}`,
    );
  return [
    ...blocked.map((name) => `${name} has an obstacle, and was refused no pod`),
    ...[objects, pods, jobs, claims, services].flatMap((compare) => compare(facts, observed)),
  ];
}

function namesIn({ before, after, seen }, listed, kinds: RegExp) {
  const all = [...before.keys(), ...after.keys(), ...[...seen.values()].map(nameOf), ...listed.map(named)];
  return [...new Set<string>(all)].filter((name) => kinds.test(name));
}

/** What is made, deleted, made anew or changed. The claims of a StatefulSet are no manifests. */
function objects(facts: Facts, observed) {
  return namesIn(observed, facts.objects, MANIFESTS).flatMap((name) => {
    const [was, is] = [observed.before.get(name), observed.after.get(name)];
    const fact = facts.objects.find((one) => named(one) === name);
    if (/Claim\/data-|kube-root-ca/.test(name) || fact?.hook || isHook(was ?? is ?? { metadata: {} }))
      return [];
    const isTakenAlong =
      !fact && facts.workloads.some((one) => named(one) === name && one.cause === 'cascade');
    const said = isTakenAlong ? 'delete' : !fact || fact.stays ? 'update' : fact.action;
    if (!was && !is) return said === 'create' ? [`${name} was not made`] : [];
    const happened = !was ? 'create' : !is ? 'delete' : uidOf(was) === uidOf(is) ? 'update' : 'replace';
    // An autoscaler's count is judged with the pods.
    const contentOf = ({ spec, data }) => ({ ...spec, ...data, replicas: null });
    const isChanged = happened === 'update' && !isDeepStrictEqual(contentOf(was), contentOf(is));
    return [
      ...differs(name, said, happened),
      ...(isChanged && !fact ? [`${name} changed, and is not listed`] : []),
    ];
  });
}

function pods(facts: Facts, observed) {
  const names = namesIn(observed, facts.workloads, WORKLOADS).filter((name) => !name.startsWith('Job/'));
  return names.flatMap((name) => {
    const uidsIn = (all) =>
      new Set(
        allOf(all, 'Pod')
          .filter((pod) => ownerOf(pod) === name)
          .map(uidOf),
      );
    const [was, synced, is] = [uidsIn(observed.before), uidsIn(observed.synced), uidsIn(observed.after)];
    const lasting = was.union(synced).union(is);
    const happened = { deleted: lasting.difference(is).size, made: lasting.difference(was).size };
    const passing = uidsIn(observed.seen).difference(lasting).size;
    const fact = facts.workloads.find((one) => named(one) === name);
    const { replaced, added, removed } = fact?.pods ?? { replaced: 0, added: 0, removed: 0 };
    if (replaced === null || added === null || removed === null || (!fact && facts.affectedPods === null))
      return [];

    const note = facts.notes.find((text) => text.includes(`/${fact?.name}\` up before`));
    const mayPass = Number(/up to (\d+) more/.exec(note ?? '')?.[1] ?? 0);
    const fewest = Math.min(was.size, observed.fewestReady.get(name) ?? Infinity);
    return [
      ...differs(`pods of ${name}`, { deleted: replaced + removed, made: replaced + added }, happened),
      ...(passing > mayPass ? differs(`pods of ${name} that come and go`, mayPass, passing) : []),
      ...(fact ? differs(`count of ${name}`, fact.replicas, { from: was.size, to: is.size }) : []),
      ...(fewest < (fact?.minAvailable ?? 0) ? differs(`floor of ${name}`, fact?.minAvailable, fewest) : []),
    ];
  });
}

/** A Job has run if it made pods, even if it and they are gone again. */
function jobs(facts: Facts, { before, seen }) {
  const old = new Set([...before.values()].map(uidOf));
  const made = allOf(seen, 'Pod').filter((pod) => !old.has(uidOf(pod)) && ownerOf(pod).startsWith('Job/'));
  const ran = Object.fromEntries([...Map.groupBy(made, ownerOf)].map(([name, { length }]) => [name, length]));
  const said = facts.workloads
    .filter(({ kind }) => kind === 'Job')
    .map((one) => [named(one), (one.pods.added ?? 0) + (one.pods.replaced ?? 0)])
    .filter(([, count]) => count !== 0);
  return [
    ...differs('pods of Jobs', Object.fromEntries(said), ran),
    ...differs(
      'Jobs that a revert does not undo',
      facts.undo.losses.flatMap((loss) => /^Job `.*\/(.*)` runs/.exec(loss)?.[1] ?? []).toSorted(),
      Object.keys(ran)
        .map((name) => name.slice(4))
        .toSorted(),
    ),
  ];
}

/** Every claim that goes must be a loss on the card, and every such loss must happen. */
function claims({ undo }: Facts, { before, synced, after }) {
  const goneFrom = (snapshot) =>
    allOf(snapshot, 'PersistentVolumeClaim')
      .filter((one) => uidOf(after.get(nameOf(one))) !== uidOf(one))
      .map(({ metadata }) => metadata.name.replace(/^data-(.*)-\d+$/, '$1'));
  const said = undo.losses.flatMap((loss) => /^the (?:data|claims) of .*`.*\/(.*)`/.exec(loss)?.[1] ?? []);
  const lost = goneFrom(before);
  // A claim that the sync makes and an autoscaler takes back held no data before, and need not be named.
  const gone = [...lost, ...goneFrom(synced).filter((holder) => said.includes(holder))];
  return [
    ...differs('claims deleted', sorted(said), sorted(gone)),
    ...(lost.length > 0 ? differs('undo', undo.kind, 'irreversible') : []),
  ];
}

/** A Service is stranded if it stays, and a port that had endpoints has none. */
function services({ dependents }: Facts, { before, after }) {
  const served = (snapshot, name) =>
    [...endpointsOf(snapshot, name).values()].filter(({ length }) => length > 0).length;
  const stranded = allOf(after, 'Service')
    .map(({ metadata }) => metadata.name)
    .filter((name) => served(after, name) < served(before, name));
  const said = dependents.filter((one) => one.kind === 'Service' && one.stranded).map(({ name }) => name);
  return differs('Services with no endpoints', sorted(said), sorted(stranded));
}

import type { Access } from '../../cluster/access.ts';
import { WORKLOAD, type ReleaseChoice } from '../../intent/action.ts';
import { assertOwnsTemplate } from '../../intent/container.ts';
import { parseImage } from '../../kube/image.ts';
import { describeObject, type KubeObject, pathName, refOf } from '../../kube/object.ts';
import { hasStandIn } from '../../kube/release.ts';
import { containersOf, podTemplateOf, workloadKindOf } from '../../kube/workload.ts';
import type { Promotion } from '../../model/background.ts';
import { Refusal } from '../../model/verdict.ts';
import { redact } from '../../redact/redact.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { withValue } from '../../util/json-edit.ts';
import { type Json, numberAt } from '../../util/json.ts';
import { distinct, listed, quoted } from '../../util/words.ts';
import { type Base, clusterAmbiguity } from '../base.ts';
import { earlierVersions } from '../earlier-versions.ts';
import type { Finder, Found } from './find-object.ts';

const MOST_VERSIONS = 20;

/** Images by the name of their container. */
type Images = Map<string, string>;

/** How a workload takes the images that it has in another target, and what is known of them there. */
export async function promotionOf(
  base: Base,
  finder: Finder,
  destination: Found,
  from: ReleaseChoice & { target: string },
  access: Access,
): Promise<{ promote: (object: KubeObject) => KubeObject; promotion: Promotion; notes: string[] }> {
  assertOwnsTemplate(destination.object);
  const source = counterpartOf(destination, await finder.objectsOf(from.target, WORKLOAD), from);
  const [theirs, ours] = [imagesOf(source.object), imagesOf(destination.object)];
  const shared: Images = new Map([...theirs].filter(([container]) => ours.has(container)));
  const there = `${describeObject(refOf(source.object))} of ${quoted(from.target)}`;
  if (shared.size === 0 || [...shared.values()].some(hasStandIn))
    throw new Refusal(
      'cannot-edit',
      shared.size === 0
        ? `${there} has no container of the same name as one here.`
        : `An image of ${there} is decided outside Git.`,
      'Name the image that you want with `k8s.set_image`.',
    );
  const unmatched = [...new Set(theirs.keys()).symmetricDifference(new Set(ours.keys()))];
  const changed: Images = new Map([...shared].filter(([container, image]) => ours.get(container) !== image));
  const [inGitSince, live] = await Promise.all([
    inGitSinceOf(base, source, changed),
    attempt(liveStateOf(base, source, changed, access)),
  ]);
  return {
    promote: (object) =>
      containersOf(podTemplateOf(object)).reduce(
        (result, { name, path }) =>
          changed.has(name)
            ? withValue(
                result,
                [...(workloadKindOf(object)?.template ?? []), ...path, 'image'],
                changed.get(name),
              )
            : result,
        object,
      ),
    promotion: {
      to: placeOf(destination),
      from: placeOf(source),
      images: distinct(changed.values()).map((image) => redact(image)),
      inGitSince,
      live: live instanceof ProvisoError ? null : live,
      at: new Date().toISOString(),
    },
    notes:
      unmatched.length > 0
        ? [`Only one of the two targets has ${listed(unmatched.map(quoted))}, so that image is not promoted.`]
        : [],
  };
}

/** Environments often differ in namespace, and in a prefix or suffix of the name. The images then tell which workload it is. */
function counterpartOf({ unit, object }: Found, workloads: Found[], from: ReleaseChoice): Found {
  const own = refOf(object);
  const repositoriesOf = (one: KubeObject): string =>
    distinct([...imagesOf(one)].map(([container, image]) => `${container} ${parseImage(image).name}`)).join();
  const candidates = workloads.filter((one) => {
    const { namespace, name } = refOf(one.object);
    const isItself =
      one.unit.target.name === unit.target.name && pathName({ namespace, name }) === pathName(own);
    return !isItself && namespace === (from.namespace ?? namespace);
  });
  const named = candidates.filter((one) => refOf(one.object).name === (from.name ?? own.name));
  const ofKind = (all: Found[]): Found[] => all.filter((one) => one.object.kind === own.kind);
  const [match, other] =
    [
      ofKind(named).filter((one) => refOf(one.object).namespace === own.namespace),
      ofKind(named),
      named,
      from.name === undefined
        ? ofKind(candidates).filter(
            (one) => repositoriesOf(one.object) === repositoriesOf(object) && sharesWord(one.object, object),
          )
        : [],
    ].find(({ length }) => length > 0) ?? [];
  if (match && !other) return match;
  const choices = distinct(candidates.map((one) => quoted(pathName(refOf(one.object)))));
  throw new ProvisoError(
    'bad-intent',
    `target ${quoted(from.target ?? '')} has ${match ? 'several workloads' : 'no other workload'} like ${describeObject(own)}${choices.length > 0 ? `: set \`fromNamespace\` and \`fromName\` to those of ${listed(choices, 20, 'or')}` : ''}`,
  );
}

/** A worker and its API may share an image, so the names must have something in common too. */
function sharesWord(one: KubeObject, other: KubeObject): boolean {
  const [words, others] = [one, other].map((object) => refOf(object).name.split('-'));
  return words?.some((word) => others?.includes(word)) ?? false;
}

function placeOf({ unit, object }: Found): Promotion['from'] {
  const { namespace, name } = refOf(object);
  return { target: unit.target.name, namespace, name };
}

function imagesOf(workload: KubeObject): Images {
  return new Map(
    containersOf(podTemplateOf(workload)).flatMap(({ name, image }) => (image ? [[name, image]] : [])),
  );
}

function holds(template: Json | undefined, images: Images): boolean {
  const containers = containersOf(template);
  return [...images].every(([name, image]) =>
    containers.some((one) => one.name === name && one.image === image),
  );
}

/** The time of the commit that brought the images. Past the versions that are read, it is the oldest time known. */
async function inGitSinceOf(base: Base, { unit, object }: Found, images: Images): Promise<string | null> {
  let since: Date | undefined;
  let read = 0;
  for await (const { rendering, replacedAt } of earlierVersions(base, unit)) {
    since = replacedAt;
    const then = rendering.find(object);
    if (!then || !holds(podTemplateOf(then), images) || ++read === MOST_VERSIONS) break;
  }
  return since?.toISOString() ?? null;
}

async function liveStateOf(
  base: Base,
  { unit: { target }, object }: Found,
  images: Images,
  access: Access,
): Promise<Promotion['live']> {
  const isUnreadable =
    clusterAmbiguity(target, await base.layout.targets()) || !workloadKindOf(object)?.history;
  if (access.basis === 'git' || isUnreadable) return null;
  const cluster = await access.open(target.context);
  const live = await cluster.live(object);
  const revisions = live ? await cluster.revisions(live) : [];
  const firstOther = revisions.findIndex(({ template }) => !holds(template, images));
  // A restart or another setting makes a new revision, in which the images run on.
  const own = firstOther === -1 ? revisions : revisions.slice(0, firstOther);
  const since = own.at(-1)?.startedAt ?? (own.length > 0 ? revisions[own.length]?.stoppedAt : undefined);
  const pods = own.flatMap((revision) => revision.pods ?? []);
  const status = (...keys: string[]): number =>
    Math.max(...keys.map((key) => numberAt(live, 'status', key) ?? 0));
  // The pods of a large workload are not read while all of them are ready and up to date.
  const counts =
    own[0] && !own[0].pods
      ? { ready: status('readyReplicas', 'numberReady'), pods: status('replicas', 'currentNumberScheduled') }
      : { ready: pods.filter(({ isReady }) => isReady).length, pods: pods.length };
  return { ...counts, since: since ? new Date(since).toISOString() : null };
}

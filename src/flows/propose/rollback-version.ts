import type { Access } from '../../cluster/access.ts';
import { clusterFailure } from '../../footprint/facts.ts';
import { releasesThatWorked, standingReleases } from '../../footprint/releases.ts';
import { isSameRelease, templateMatcher } from '../../footprint/template-match.ts';
import { describeObject, type KubeObject, refOf } from '../../kube/object.ts';
import { podTemplateOf, type Revision } from '../../kube/workload.ts';
import { Refusal } from '../../model/verdict.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { LIMITS } from '../../util/limits.ts';
import { describeDuration, describeTime, listed } from '../../util/words.ts';
import { type Base, clusterAmbiguity } from '../base.ts';
import { earlierVersions, type Version } from '../earlier-versions.ts';
import type { Found } from './find-object.ts';

const NAME_THE_VERSION = 'Name the version that you want with `k8s.set_image`.';
/** How far past the release before Git is read, to learn whether the present one was a rollback. */
const LOOKBACK = { releases: 3, versions: 20 };

type ObjectVersion = Version & { object: KubeObject };

export interface Restored extends ObjectVersion {
  /** What was passed over, and why. */
  notes: string[];
}

/**
 * The version in Git that has an earlier revision's pod template. The cluster says which template that is,
 * but never supplies it: its copy has defaults, and may have values that were kept out of Git on purpose.
 */
export async function versionToRestore(
  base: Base,
  found: Found,
  toRevision: number | undefined,
  access: Access,
): Promise<Restored> {
  const what = describeObject(refOf(found.object));
  const history = await liveHistory(base, found, access);
  if (!history && toRevision === undefined) return lastReleaseInGit(base, found);
  if (!history) {
    throw unavailable(
      `Revision numbers of ${what} exist only in the cluster, which was not read.`,
      'Leave out `toRevision` to restore the version before in Git.',
    );
  }
  const revision = chooseRevision(history.revisions, toRevision, what);
  const matches = templateMatcher(podTemplateOf(found.object), podTemplateOf(history.live));
  const isWanted = (object: KubeObject): boolean => matches(podTemplateOf(object) ?? {}, revision.template);
  if (isWanted(found.object)) {
    throw new Refusal(
      'no-effect',
      `Git already has the template of revision ${revision.number} of ${what}; what runs was changed outside Git, or is not yet synced.`,
      'Have the controller sync the target, which restores it.',
    );
  }
  const notes = toRevision === undefined ? passedOver(history.revisions, revision) : [];
  for await (const version of versionsOf(base, found))
    if (isWanted(version.object)) return { ...version, notes };
  throw unavailable(
    `None of the last ${LIMITS.historyDepth} versions of its target in Git has the template of revision ${revision.number} of ${what}.`,
    NAME_THE_VERSION,
  );
}

async function* versionsOf(base: Base, found: Found): AsyncGenerator<ObjectVersion> {
  for await (const version of earlierVersions(base, found.unit)) {
    const object = version.rendering.find(found.object);
    if (object) yield { ...version, object };
  }
}

/** With no cluster to ask, Git's history stands in for the revisions. */
async function lastReleaseInGit(base: Base, found: Found): Promise<Restored> {
  const isSame = (one: { object: KubeObject }, other: { object: KubeObject }): boolean =>
    isSameRelease(podTemplateOf(one.object), podTemplateOf(other.object));
  const history: ObjectVersion[] = [];
  const earlierReleases = (): ObjectVersion[][] =>
    standingReleases<Found | ObjectVersion>([...history, found], isSame)
      .slice(0, -1)
      .map((release) => release.filter((version) => 'replacedAt' in version));
  let beyond = 0;
  for await (const version of versionsOf(base, found)) {
    history.unshift(version);
    const { length } = earlierReleases();
    if (length > LOOKBACK.releases || (length > 0 && ++beyond > LOOKBACK.versions)) break;
  }
  const release = earlierReleases().at(-1) ?? [];
  const last = release.at(-1);
  const what = describeObject(refOf(found.object));
  if (!last) {
    throw unavailable(
      history.some((version) => !isSame(version, found))
        ? `Every other template that Git had for ${what} was rolled back.`
        : `None of the last ${LIMITS.historyDepth} versions of its target in Git has an earlier template of ${what}.`,
      NAME_THE_VERSION,
    );
  }
  const start = history[history.findIndex((version) => version === release[0]) - 1]?.replacedAt;
  const seconds = start && (last.replacedAt.getTime() - start.getTime()) / 1000;
  const span = seconds && seconds > 0 ? ` for ${describeDuration(seconds)},` : '';
  const isPassedOver = history.slice(history.indexOf(last) + 1).some((version) => !isSame(version, found));
  return {
    ...last,
    notes: [
      `Git had the template that returns${span} until ${describeTime(last.replacedAt.toISOString())}.`,
      ...(isPassedOver ? ['It passes over a later version, which was rolled back.'] : []),
    ],
  };
}

async function liveHistory(
  base: Base,
  { unit: { target }, object }: Found,
  access: Access,
): Promise<{ live: KubeObject; revisions: Revision[] } | undefined> {
  if (access.basis === 'git' || clusterAmbiguity(target, await base.layout.targets())) return undefined;
  const history = await attempt(
    access.open(target.context).then(async (cluster) => {
      const live = await cluster.live(object);
      return live && { live, revisions: await cluster.revisions(live) };
    }),
  );
  if (!history)
    throw unavailable(
      `${describeObject(refOf(object))} is in Git, but not in the cluster.`,
      'Have the controller sync the target first.',
    );
  if (!(history instanceof ProvisoError)) return history;
  if (history.code === 'forbidden') return undefined;
  const { subject, reason, remedy } = clusterFailure(target.name, history.message);
  throw unavailable(`${subject}: ${reason}.`, remedy);
}

function chooseRevision(revisions: Revision[], number: number | undefined, what: string): Revision {
  const [current, ...earlier] = revisions;
  const chosen =
    number === undefined
      ? releasesThatWorked(revisions)[0]?.revisions[0]
      : earlier.find((revision) => revision.number === number);
  if (chosen) return chosen;
  if (earlier.length === 0)
    throw unavailable(`The cluster keeps no earlier revision of ${what}.`, NAME_THE_VERSION);
  const choices = listed(
    earlier.map((revision) => String(revision.number)),
    10,
    'or',
  );
  if (number === undefined)
    throw unavailable(
      `Each earlier revision of ${what} is a restart of the present one, was rolled back or never came up.`,
      `${NAME_THE_VERSION} To restore one all the same, set \`toRevision\` to ${choices}.`,
    );
  if (number === current?.number)
    throw new Refusal('no-effect', `${what} is already at revision ${number}.`, `Choose ${choices}.`);
  throw unavailable(`The cluster does not keep revision ${number} of ${what}.`, `Choose ${choices}.`);
}

function passedOver([current, ...earlier]: Revision[], chosen: Revision): string[] {
  const passed = earlier
    .filter(({ number }) => number > chosen.number)
    .map(
      ({ number, template }) =>
        `revision ${number} (${isSameRelease(template, current?.template) ? 'the present release, before a restart' : 'it was rolled back, or never came up'})`,
    );
  return passed.length > 0 ? [`It passes over ${listed(passed, 3)}.`] : [];
}

function unavailable(message: string, remedy: string): Refusal {
  return new Refusal('facts-unavailable', message, remedy);
}

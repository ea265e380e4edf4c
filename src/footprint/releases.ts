import type { Revision } from '../kube/workload.ts';
import { compareText } from '../util/words.ts';
import { isSameRelease } from './template-match.ts';

/** A rollout that is all but done when the next begins may take this long to stop its last old pod. */
const LAST_POD_MILLISECONDS = 30_000;

/** A pod template that a workload ran before its present one, through any number of restarts. */
export interface EarlierRelease {
  /** Its revisions, newest first. */
  revisions: Revision[];
  startedAt: string | undefined;
  endedAt: string | undefined;
  /** Some of its pods are ready now. */
  isServing: boolean;
}

/** One use of a revision. A template that is used again keeps its revision, under a new number. */
interface Use {
  revision: Revision;
  number: number;
}

/**
 * Groups a history, oldest first, into releases, and leaves out those that were rolled back. A return to an earlier
 * release undoes all that came between, so A, B, C, B gives A, B.
 */
export function standingReleases<T>(history: readonly T[], isSame: (one: T, other: T) => boolean): T[][] {
  const releases: T[][] = [];
  for (const item of history) {
    const index = releases.findIndex(([first]) => first !== undefined && isSame(first, item));
    if (index === -1) releases.push([item]);
    else if (index === releases.length - 1) releases[index]?.push(item);
    else releases.splice(index, Infinity, [item]);
  }
  return releases;
}

/**
 * The earlier releases that worked, newest first. A cluster keeps no record of past health, so a release counts unless
 * it was rolled back, its rollout never finished, or the pods that it still has are all down.
 */
export function releasesThatWorked(revisions: readonly Revision[]): EarlierRelease[] {
  const uses = usesOf(revisions);
  const startOf = (use: Use | undefined): string | undefined => {
    if (!use) return undefined;
    if (uses.find(({ revision }) => revision === use.revision) === use)
      return use.revision.createdAt ?? use.revision.startedAt;
    const replaced = uses[uses.indexOf(use) - 1];
    return replaced && replaced.number === replaced.revision.number ? replaced.revision.stoppedAt : undefined;
  };
  const releases = standingReleases(uses, (a, b) => isSameRelease(a.revision.template, b.revision.template));
  return releases
    .slice(0, -1)
    .flatMap((release) => {
      const own = [...new Set(release.map(({ revision }) => revision).toReversed())];
      const [first, last] = [
        uses.findIndex((use) => use === release[0]),
        uses.findIndex((use) => use === release.at(-1)),
      ];
      const endedAt = startOf(uses[last + 1]) ?? own[0]?.stoppedAt;
      const pods = own.flatMap((revision) => revision.pods ?? []);
      const isServing = pods.some(({ isReady }) => isReady);
      const older = revisions.filter(({ number }) => number < (uses[first]?.number ?? 0));
      const hasWorked = isServing || (pods.length === 0 && !older.some((one) => outlasted(one, endedAt)));
      return hasWorked ? { revisions: own, startedAt: startOf(release[0]), endedAt, isServing } : [];
    })
    .toReversed();
}

/** Whether a revision still had pods at this time. The release after it then never finished its rollout. */
function outlasted({ pods = [], stoppedAt }: Revision, time: string | undefined): boolean {
  return pods.length > 0 || Date.parse(stoppedAt ?? '') > Date.parse(time ?? '') + LAST_POD_MILLISECONDS;
}

/** Oldest first. A ControllerRevision forgets its earlier numbers, so its first use is placed by its age. */
function usesOf(revisions: readonly Revision[]): Use[] {
  const byAge = revisions.toSorted(
    (a, b) => compareText(a.createdAt ?? '', b.createdAt ?? '') || a.number - b.number,
  );
  return byAge
    .flatMap((revision, index) => {
      const { number, earlierNumbers = [] } = revision;
      const younger = Math.min(...byAge.slice(index + 1).map((one) => one.number));
      const isReused = earlierNumbers.length === 0 && younger < number;
      return [...(isReused ? [younger - 0.5] : earlierNumbers), number].map((one) => ({
        revision,
        number: one,
      }));
    })
    .toSorted((a, b) => a.number - b.number);
}

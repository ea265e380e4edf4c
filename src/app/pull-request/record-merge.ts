import { OFFLINE } from '../../cluster/access.ts';
import { openBase } from '../../flows/base.ts';
import { measure } from '../../flows/measure/measure.ts';
import { commitFrom } from '../../git/mirror.ts';
import { findCheckRun } from '../../github/check-run.ts';
import { mergeOf } from '../../github/pulls.ts';
import { type Facts, podsAffected } from '../../model/facts.ts';
import type { Prediction } from '../../model/outcome.ts';
import { objectKeyOf } from '../../kube/fact-keys.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import type { PullRequestContext } from './context.ts';

/** Records who merged, how the check stood, and what the card predicted. */
export async function recordMerge(context: PullRequestContext): Promise<void> {
  const { repo, remote, item } = context;
  const merge = await mergeOf(repo, remote.number);
  if (!merge || !remote.mergedAt)
    throw new ProvisoError('unavailable', 'GitHub does not show the merge yet', 2);
  const { pass, expiredHead } = item.checkStatus;
  // The store does not know of a pass whose write seemed to fail, or that is older than the store.
  const isPassed =
    pass?.head === remote.head ||
    (item.checkMayBeGreen && (await findCheckRun(repo, remote.head))?.passes === true);
  const isExpired =
    expiredHead === remote.head ||
    (pass?.head === remote.head && pass.until !== null && remote.mergedAt > new Date(pass.until));
  const check = isExpired ? 'expired' : isPassed ? 'passed' : 'bypassed';
  // Facts about another head predict nothing.
  const facts = item.report?.head === remote.head ? item.report.facts : undefined;
  const prediction = predictionOf(
    facts ?? (await factsFromGit(context, merge.commit)),
    facts !== undefined,
    merge.commit,
    remote.mergedAt,
  );
  const isFinished = prediction.targets.length === 0;
  await context.audit(merge.commit, 'merge', merge.by, {
    summary: `check ${check}`,
    commit: merge.commit,
    head: remote.head,
    check,
    code: facts && item.report?.code,
  });
  await context.save({
    mergedAt: remote.mergedAt,
    outcome: {
      prediction,
      mergedBy: merge.by,
      check,
      progress: null,
      seenAppliedAt: null,
      isLate: false,
      isOverdue: false,
      isFinished,
    },
  });
}

/** A merge that came before any card is followed all the same, by what Git says of it. */
async function factsFromGit(
  { repo, remote, clone }: PullRequestContext,
  sha: string,
): Promise<Facts | undefined> {
  if (remote.baseBranch !== repo.defaultBranch) return undefined;
  const { repository } = clone.mirror;
  const merge = await commitFrom(repository, repo.remote, sha);
  const parent = await repository.commit(`${sha}^`);
  const facts = await attempt(
    openBase(repository, parent, clone.origin).then((base) => measure(base, merge, OFFLINE)),
  );
  return facts instanceof ProvisoError ? undefined : facts;
}

function predictionOf(
  facts: Facts | undefined,
  wasShown: boolean,
  commit: string,
  mergedAt: Date,
): Prediction {
  const deleted = new Set(facts?.objects.filter(({ action }) => action === 'delete').map(objectKeyOf));
  return {
    commit,
    mergedAt: mergedAt.toISOString(),
    targets: (facts?.targets ?? []).map(({ name, appliedBy }) => ({
      name,
      release: appliedBy?.kind === 'HelmRelease' ? appliedBy.name : null,
    })),
    workloads: (facts?.workloads ?? []).map((workload) => {
      const { target, kind, namespace, name, replicas, revision, pods, heldBack, images } = workload;
      const affected = pods.replaced === null || !wasShown ? null : podsAffected(workload);
      // An unfinished rollout has more pods than replicas.
      const running =
        replicas.to === null || pods.added === null
          ? replicas.from
          : replicas.to - pods.added + (pods.removed ?? 0);
      return {
        target,
        kind,
        namespace,
        name,
        ...replicas,
        affected,
        heldBack,
        replaced: pods.replaced,
        images: images.flatMap(({ to }) => to ?? []),
        templateChanges: workload.templateChanges,
        leavesRevision: revision.to !== null && revision.to !== revision.from ? revision.from : null,
        isAutoscaled: workload.autoscaler !== null,
        isDeleted: workload.cause === 'cascade' || deleted.has(objectKeyOf(workload)),
        start: { pods: running, at: mergedAt.toISOString() },
      };
    }),
  };
}

import { outcomeAsMarkdown, outcomeNotes, outcomeSummary } from '../../card/outcome.ts';
import { OFFLINE } from '../../cluster/access.ts';
import { commitFrom } from '../../git/mirror.ts';
import { findCheckRun } from '../../github/check-run.ts';
import { Thread } from '../../github/comments.ts';
import type { Repo } from '../../github/github.ts';
import { mergeOf } from '../../github/pulls.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { type Facts, podsAffected } from '../../model/facts.ts';
import { type Outcome, type Prediction, type Progress, startingFrom } from '../../model/outcome.ts';
import { type Policy, policyFor } from '../../model/policy.ts';
import { objectKeyOf } from '../../model/recent.ts';
import { inSeconds } from '../../util/time.ts';
import type { WorkItem } from '../../store/work-item.ts';
import { type Base, openBase } from '../../flows/base.ts';
import { measure } from '../../flows/measure/measure.ts';
import { progressOf } from '../../flows/measure/rollout-progress.ts';
import { accessOf, type App, audit, type Clone, freshClone } from '../app.ts';
import { followJob, startJob } from '../jobs/run.ts';
import type { ReconcileContext } from '../reconcile-context.ts';

// A sync by hand may come hours later, and looking costs an app with cluster access next to nothing.
const LONGEST_WATCH_MILLISECONDS = 24 * 3600 * 1000;
// Within the workflow's own time limit.
const LONGEST_JOB_SECONDS = 300;

export async function recordMerge(context: ReconcileContext): Promise<void> {
  const { repo, remote, pull } = context;
  const merge = await mergeOf(repo, remote.number);
  if (!merge || !remote.mergedAt)
    throw new ProvisoError('unavailable', 'GitHub does not show the merge yet', 2);
  const { pass, expired } = pull.memory;
  // The store does not know of a pass whose write was in doubt, or that is older than the store.
  const isPassed =
    pass?.head === remote.head || (pull.mayPass && (await findCheckRun(repo, remote.head))?.passes === true);
  const isExpired =
    expired === remote.head ||
    (pass?.head === remote.head && pass.until !== null && remote.mergedAt > new Date(pass.until));
  const check = isExpired ? 'expired' : isPassed ? 'passed' : 'bypassed';
  // Facts about another head predict nothing.
  const facts = pull.report?.head === remote.head ? pull.report.facts : undefined;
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
    code: facts && pull.report?.code,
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
  { repo, remote, clone }: ReconcileContext,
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

/** Follows a merge until it is applied and healthy, has failed, or time runs out, and then says so on its pull request. */
export async function watchRollout(app: App, repo: Repo, pull: WorkItem, outcome: Outcome): Promise<void> {
  if (outcome.isFinished) return;
  const clone = await freshClone(app, repo);
  const { repository } = clone.mirror;
  const merged = await attempt(
    openBase(
      repository,
      await commitFrom(repository, repo.remote, outcome.prediction.commit),
      clone.origin,
      clone.tip,
    ),
  );
  if (merged instanceof ProvisoError) throw merged;
  const environments = pull.report?.facts.targets.map(({ environment }) => environment) ?? [];
  const policy = policyFor(merged.layout.config.policy, environments);
  const access = accessOf(app, clone);
  const canRead = access.basis !== 'git';
  const progress = await (canRead
    ? progressOf(merged, repo.remote, outcome.prediction, access)
    : throughJob(app, clone, merged, pull, outcome));
  if (!progress) return;

  const next = advanced(outcome, progress, policy, canRead);
  const isNews = next.isFinished || (next.isOverdue && !outcome.isOverdue);
  if (isNews && pull.number !== null) {
    const { word, sentence } = outcomeSummary(next);
    const entry = {
      type: 'outcome',
      repository: pull.repository,
      id: pull.id,
      pullRequest: pull.number,
      actor: null,
    } as const;
    await audit(app, `${pull.id} outcome ${word}`, {
      ...entry,
      details: { summary: [`${word}: ${sentence}`, ...outcomeNotes(next)].join(' '), outcome: next },
    });
    const outcomeId = await new Thread(repo, pull.number).publish(
      'outcome',
      outcomeAsMarkdown(next),
      pull.memory.outcomeId,
    );
    await app.store.workItems.update(pull.id, { memory: { ...pull.memory, outcomeId } });
  }
  await app.store.workItems.update(pull.id, { outcome: next, isFinished: next.isFinished });
  // The longer it has taken, the less often it is worth looking.
  const pause = Math.min(
    Math.max((Date.now() - Date.parse(outcome.prediction.mergedAt)) / 10, 1000),
    300_000,
  );
  if (!next.isFinished) await app.store.queue.at(pull.id, new Date(Date.now() + (canRead ? pause : 0)));
}

function deadlineOf({ seenAppliedAt, prediction }: Outcome, policy: Policy): number {
  return Date.parse(seenAppliedAt ?? prediction.mergedAt) + policy.followFor * 1000;
}

function advanced(outcome: Outcome, progress: Progress, policy: Policy, canRead: boolean): Outcome {
  const [now, mergedAt] = [Date.now(), Date.parse(outcome.prediction.mergedAt)];
  const isApplied = progress.state !== 'not-applied' && progress.state !== 'unavailable';
  const seenAppliedAt =
    outcome.seenAppliedAt ?? (isApplied ? (progress.appliedAt ?? new Date(now).toISOString()) : null);
  const hasEnded = progress.state === 'healthy' || progress.state === 'failed';
  const isOverdue = !hasEnded && now >= deadlineOf({ ...outcome, seenAppliedAt }, policy);
  // Over hours of waiting for a sync, a cluster that is away once must not end the watch.
  const wasWaiting = outcome.progress?.state === 'not-applied';
  const isWaiting = progress.state === 'not-applied' || (progress.state === 'unavailable' && wasWaiting);
  const keepsWatch = canRead && isWaiting && now - mergedAt < LONGEST_WATCH_MILLISECONDS;
  // Where the controller names no time, a late first look says nothing about the sync.
  const isLate =
    outcome.seenAppliedAt === null
      ? (progress.appliedAt !== null || wasWaiting) &&
        Date.parse(seenAppliedAt ?? '') - mergedAt > policy.factsTtl * 1000
      : outcome.isLate;
  return {
    ...outcome,
    prediction: startingFrom(outcome.prediction, progress),
    progress: keepsWatch && progress.state === 'unavailable' ? outcome.progress : progress,
    seenAppliedAt,
    isLate,
    isOverdue,
    isFinished: hasEnded || (isOverdue && !keepsWatch),
  };
}

/** Undefined while a job is watching. Each watches for a few minutes, and the next takes over. */
async function throughJob(
  app: App,
  clone: Clone,
  merged: Base,
  pull: WorkItem,
  outcome: Outcome,
): Promise<Progress | undefined> {
  const { jobs } = app.store;
  const latest = await jobs.latestFor(pull.id);
  const isOurs = latest?.subject.kind === 'observe' && latest.renewedAt === null;
  const left = (deadlineOf(outcome, merged.layout.config.policy) - Date.now()) / 1000;
  const subject = {
    kind: 'observe',
    configuredBy: clone.tip.sha,
    origin: clone.origin,
    prediction: outcome.prediction,
    watchSeconds: Math.min(Math.max(left, 0), LONGEST_JOB_SECONDS),
  } as const;
  const job = isOurs ? await followJob(app, clone.repo, latest) : await jobs.add(pull.id, subject, null);
  const { result } = job;
  if (!result) return startJob(app, clone.repo, job).then(() => undefined);
  if (result.outcome !== 'observed') {
    // A job that fails will fail again, so it is not tried until time runs out.
    await app.store.queue.at(pull.id, inSeconds(Math.max(left, 0)));
    return left > 0
      ? undefined
      : {
          state: 'unavailable',
          causes: [
            `Its CI job failed: ${result.outcome === 'failed' ? result.reason : 'it sent no progress'}.`,
          ],
          appliedAt: null,
          workloads: [],
        };
  }
  await jobs.renew(job.id, new Date());
  return result.progress;
}

import { OFFLINE } from '../../cluster/access.ts';
import { commitFrom } from '../../git/mirror.ts';
import { CONFIG_PATH } from '../../model/config.ts';
import type { Facts } from '../../model/facts.ts';
import type { CheckSubject } from '../../model/job.ts';
import { reach } from '../../render/reach.ts';
import { saySame } from '../../risk/freshness.ts';
import type { Job } from '../../store/jobs.ts';
import { type Base, layoutOf } from '../../flows/base.ts';
import { measure } from '../../flows/measure/measure.ts';
import { workspacesReached } from '../../flows/terraform/reach.ts';
import { accessOf, type App } from '../app.ts';
import { followJob } from './run.ts';
import type { ReconcileContext } from '../reconcile-context.ts';

export type CheckJob = Job & { subject: CheckSubject; provisional: Facts };

/** What is to be measured, and whether the cluster may be consulted for it. */
export interface Wanted {
  base: Base;
  head: string;
  lastReview: number;
  isTrusted: boolean;
}

// However often the cluster reads the same, a dry-run is not relied on for longer.
const LONGEST_RENEWAL_MILLISECONDS = 24 * 3600 * 1000;

/** The latest job, unless what it measured is no longer what would be merged, or someone has asked again. */
export async function currentJob(context: ReconcileContext, wanted: Wanted): Promise<CheckJob> {
  const { app, pull, repo } = context;
  const { base, head, lastReview } = wanted;
  const latest = asCheck(await app.store.jobs.latestFor(pull.id));
  const isCurrent =
    latest?.subject.head === head &&
    latest.subject.rechecks === pull.rechecks &&
    latest.subject.lastReview >= lastReview;
  if (latest && isCurrent && !(await baseMovedUnder(latest, base, context.clone.tip.sha)))
    return { ...latest, result: (await followJob(app, repo, latest)).result };
  const { report } = pull;
  const isJustMeasured =
    !latest &&
    report?.head === head &&
    report.base === base.commit.sha &&
    report.verdict.provisional &&
    report.facts.terraform.length === 0;
  return newJob(context, wanted, isJustMeasured ? report.facts : await read(context, wanted));
}

/**
 * Reads the cluster again. If it says what it said when the job began, the job's facts are as good as new,
 * and GitHub need not hear of it. If not, a new job takes over.
 */
export async function renewed(context: ReconcileContext, wanted: Wanted, job: CheckJob): Promise<CheckJob> {
  const age = Date.now() - Date.parse(factsFrom(job).measuredAt);
  if (job.provisional.basis !== 'live' || age > LONGEST_RENEWAL_MILLISECONDS) return job;
  const facts = await read(context, wanted);
  if (!saySame(job.provisional, facts)) return newJob(context, wanted, facts);
  return {
    ...job,
    renewedAt: (await context.app.store.jobs.renew(job.id, new Date(facts.measuredAt))).renewedAt,
  };
}

async function read(
  { app, repo, clone }: ReconcileContext,
  { base, head, isTrusted }: Wanted,
): Promise<Facts> {
  return measure(
    base,
    await commitFrom(base.repository, repo.remote, head),
    isTrusted ? accessOf(app, clone) : OFFLINE,
  );
}

async function newJob(
  { app, pull, clone }: ReconcileContext,
  { base, head, lastReview }: Wanted,
  provisional: Facts,
): Promise<CheckJob> {
  const { jobs } = app.store;
  const { urls, defaultBranches, isSideBranch } = base.layout.renderContext.origin;
  const origin = { urls: [...urls], defaultBranches: [...defaultBranches], isSideBranch };
  const subject: CheckSubject = {
    kind: 'check',
    configuredBy: clone.tip.sha,
    origin,
    base: base.commit.sha,
    head,
    rechecks: pull.rechecks,
    lastReview,
  };
  let job = await jobs.add(pull.id, subject, provisional);
  // Where Git shows that no object changes, a dry-run has nothing to add.
  if (provisional.objects.length === 0 && provisional.affectedPods === 0) {
    job = await jobs.finish(job.id, {
      outcome: 'measured',
      base: subject.base,
      head,
      facts: { ...provisional, basis: 'dry-run' },
    });
  }
  return { ...job, subject, provisional };
}

function asCheck(job: Job | undefined): CheckJob | undefined {
  return job?.subject.kind === 'check' && job.provisional
    ? { ...job, subject: job.subject, provisional: job.provisional }
    : undefined;
}

/** Whether a pull request's measurement outlives a push to the default branch. It takes no call to GitHub. */
export async function stillStands({ store }: App, id: string, home: Base): Promise<boolean> {
  const job = asCheck(await store.jobs.latestFor(id));
  return job !== undefined && !(await baseMovedUnder(job, home, home.commit.sha));
}

/** Commits to other targets leave a measurement standing, or a busy repository would never finish one. */
async function baseMovedUnder(
  { subject, provisional }: CheckJob,
  base: Base,
  configuredBy: string,
): Promise<boolean> {
  const configAt = async (sha: string): Promise<string | undefined> =>
    (await base.repository.objects.read(`${sha}:${CONFIG_PATH}`))?.oid;
  if (
    subject.configuredBy !== configuredBy &&
    (await configAt(subject.configuredBy)) !== (await configAt(configuredBy))
  )
    return true;
  if (subject.base === base.commit.sha) return false;
  const measuredBase = await base.repository.findCommit(subject.base);
  const isOtherBranch =
    subject.origin.defaultBranches.join() !== base.layout.renderContext.origin.defaultBranches.join();
  if (
    !measuredBase ||
    isOtherBranch ||
    (provisional.affectedPods === null && provisional.objects.length === 0)
  )
    return true;
  const { layout, changed } = await layoutOf(base, measuredBase.tree);
  const files = new Set(provisional.files);
  if (changed.some((path) => files.has(path))) return true;
  if (provisional.terraform.length > 0) {
    const { reached } = await workspacesReached(
      layout.snapshot,
      base.layout.snapshot,
      changed,
      layout.config.workspaces,
    );
    const { reached: own } = await workspacesReached(
      layout.snapshot,
      base.layout.snapshot,
      provisional.files,
      layout.config.workspaces,
    );
    const names = new Set([
      ...provisional.terraform.map(({ workspace }) => workspace),
      ...own.map(({ workspace }) => workspace.name),
    ]);
    if (reached.some(({ workspace }) => names.has(workspace.name))) return true;
  }
  const ours = new Set(
    [...provisional.targets, ...(await base.layout.reachedBy(files))].map(({ name }) => name),
  );
  return (await reach(layout, base.layout, changed)).some(({ either }) => ours.has(either.name));
}

export function factsFrom({ result, provisional }: CheckJob): Facts {
  if (result?.outcome === 'measured') return result.facts;
  if (result?.outcome !== 'failed') return provisional;
  const failure = {
    subject: 'The CI job',
    reason: result.reason,
    remedy: 'See its run for the cause, then comment `/proviso recheck`.',
  };
  return {
    ...provisional,
    basis: 'dry-run',
    objects: provisional.objects.map((object) =>
      object.dryRun === 'not-run' ? { ...object, dryRun: 'unavailable' } : object,
    ),
    unavailable: [failure, ...provisional.unavailable],
  };
}

import { factsOf } from '../../footprint/facts.ts';
import { commitFrom } from '../../git/mirror.ts';
import type { RemotePull } from '../../github/pulls.ts';
import { agentNamed, CONFIG_PATH, parseConfig } from '../../model/config.ts';
import { attempt, ProvisoError } from '../../model/errors.ts';
import type { Facts, Failure } from '../../model/facts.ts';
import type { Report } from '../../model/report.ts';
import { quoted } from '../../model/words.ts';
import { reach } from '../../render/reach.ts';
import { validUntil } from '../../risk/freshness.ts';
import type { Job } from '../../store/jobs.ts';
import type { PullRequest } from '../../store/pull-requests.ts';
import { type Base, layoutOf, openBase } from '../base.ts';
import { reportOnIntent } from '../draft.ts';
import { measure } from '../measure.ts';
import { accessOf, type App, type Clone } from './app.ts';
import { followJob } from './job-run.ts';

export interface Assessment {
  report: Report;
  /** The CI job that the facts come from, or will. */
  job: Job | undefined;
  /** Set while a verdict that does not refuse rests on facts that will expire. */
  validUntil: Date | undefined;
}

/** The verdict for a pull request as it is now: the latest job's facts, under the default branch's policy. */
export async function assess(
  app: App,
  clone: Clone,
  pull: PullRequest,
  remote: RemotePull,
): Promise<Assessment> {
  const base = await attempt(openBase(clone.mirror.repository, clone.tip, clone.origin));
  const config = base instanceof ProvisoError ? undefined : base.layout.config;
  const conclude = (facts: Facts, job?: Job): Assessment => {
    const change = {
      base: job?.subject.base ?? clone.tip.sha,
      head: remote.head,
      branch: pull.branch,
      intent: pull.intent,
    };
    const { policy } = config ?? parseConfig('');
    const report = reportOnIntent(change, facts, policy, {
      scope: config ? agentNamed(config, pull.agent) : null,
      now: new Date(),
    });
    return {
      // Once someone else has pushed, the intent no longer says what the change is.
      report:
        remote.head === pull.commit
          ? { ...report, notes: pull.report.notes }
          : {
              ...report,
              summary: null,
              notes: ['Someone has pushed to this branch since the agent proposed it.'],
            },
      job,
      validUntil: report.verdict.decision === 'refuse' ? undefined : validUntil(facts, policy),
    };
  };
  const unmeasurable = (failure: Failure): Assessment =>
    conclude(factsOf({ basis: 'dry-run', measuredAt: pull.report.facts.measuredAt, failures: [failure] }));

  if (base instanceof ProvisoError) {
    return unmeasurable({
      subject: 'The configuration',
      reason: base.message,
      remedy: 'Correct it on the default branch.',
    });
  }
  const { defaultBranch } = clone.repo;
  if (remote.baseBranch !== defaultBranch) {
    const reason = `it is aimed at ${quoted(remote.baseBranch)}, and Proviso measures only against ${quoted(defaultBranch)}`;
    return unmeasurable({ subject: 'The pull request', reason, remedy: 'Change its base back.' });
  }
  const job = await followJob(app, clone.repo, await currentJob(app, clone, base, pull, remote.head));
  return conclude(factsFrom(job), job);
}

/** The latest job, unless what it measured is no longer what would be merged. */
async function currentJob(app: App, clone: Clone, base: Base, pull: PullRequest, head: string): Promise<Job> {
  const latest = await app.store.jobs.latestFor(pull.id);
  if (
    latest?.subject.head === head &&
    latest.subject.recheck === pull.rechecks &&
    !(await baseMovedUnder(latest, base))
  )
    return latest;
  const { report } = pull;
  const isJustMeasured =
    !latest && report.head === head && report.base === base.commit.sha && report.verdict.provisional;
  const provisional = isJustMeasured
    ? report.facts
    : await measure(base, await commitFrom(base.repository, clone.repo.remote, head), accessOf(app));
  return app.store.jobs.add(
    pull.id,
    'check',
    { base: base.commit.sha, head, origin: clone.origin, recheck: pull.rechecks },
    provisional,
  );
}

/** Commits to other targets leave a measurement standing, or a busy repository would never finish one. */
async function baseMovedUnder({ subject, provisional }: Job, base: Base): Promise<boolean> {
  if (subject.base === base.commit.sha) return false;
  const measuredBase = await base.repository.findCommit(subject.base);
  if (!measuredBase || (provisional.affectedPods === null && provisional.objects.length === 0)) return true;
  const { layout, changed } = await layoutOf(base, measuredBase.tree);
  const files = new Set([CONFIG_PATH, ...provisional.files]);
  if (changed.some((path) => files.has(path))) return true;
  const ours = new Set(
    [...provisional.targets, ...(await base.layout.reachedBy(provisional.files))].map(({ name }) => name),
  );
  return (await reach(layout, base.layout, changed)).some(({ either }) => ours.has(either.name));
}

function factsFrom({ result, provisional }: Job): Facts {
  if (!result) return provisional;
  if (result.outcome === 'measured') return result.facts;
  const failure = {
    subject: 'The CI job',
    reason: result.reason,
    remedy: 'See its run for the cause, then re-run the `proviso` check.',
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

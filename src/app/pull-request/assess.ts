import { factsOf } from '../../footprint/facts.ts';
import { calendarAt } from '../../footprint/timing.ts';
import { withPlans } from '../../footprint/workspaces.ts';
import { commitFrom } from '../../git/mirror.ts';
import { branchRules } from '../../github/rules.ts';
import { requestOf, summaryOf } from '../../intent/intent.ts';
import { checkGap, mergeGap } from '../../model/branch-rules.ts';
import { messageOf, ProvisoError } from '../../util/errors.ts';
import { environmentsOf, type Facts, type Failure } from '../../model/facts.ts';
import { matchesAny } from '../../util/globs.ts';
import { type RecentChange, undoes } from '../../model/recent.ts';
import { type Report, reportOf } from '../../model/report.ts';
import type { ReviewDecision, ApprovedScope } from '../../model/review.ts';
import { quoted } from '../../util/words.ts';
import { approvedScopeOf, podsIn } from '../../risk/approved-scope.ts';
import { expiryOf } from '../../risk/freshness.ts';
import { judge } from '../../risk/judge.ts';
import { applyReview, type ReviewerRights } from '../../risk/review.ts';
import type { Job } from '../../store/jobs.ts';
import { type Base, openBase } from '../../flows/base.ts';
import { recentIn } from '../app.ts';
import { type CheckJob, currentJob, factsFrom, renewed } from '../jobs/check.ts';
import { reviewDecisionsOf, cardRevisionsOf } from '../review/decisions.ts';
import { linkedAlertNotes } from './linked-alerts.ts';
import { currentPlanJob, plansFrom } from '../jobs/plan.ts';
import type { ReconcileContext } from '../reconcile-context.ts';

export interface Assessment {
  report: Report;
  footprint: ApprovedScope;
  /** The CI job that the facts come from, or will. */
  job: CheckJob | undefined;
  /** The one for its Terraform. */
  planJob: Job | undefined;
  /** Those of the two that may run. */
  jobsToStart: Job[];
  /** The merged pull request that this one undoes. */
  undone: number | undefined;
  /** When the verdict may change by itself. */
  wakeAt: Date[];
}

interface Circumstances {
  head: string;
  consents: (ReviewDecision & ReviewerRights)[];
  recent: RecentChange[];
  alertNotes: string[];
  branchGaps: string[];
  isPlanned: boolean;
  /** Nothing of a fork reaches a cluster or CI until an approver says so. */
  isTrusted: boolean;
}

/** The verdict for a pull request as it is now: the latest job's facts, the default branch's policy, and what people have said. */
export async function assess(context: ReconcileContext): Promise<Assessment> {
  const { app, pull, remote, repo } = context;
  const [{ consents, lastReview }, recent, base, branchGaps] = await Promise.all([
    reviewDecisionsOf(context),
    recentIn(app, repo.id),
    baseOf(context),
    branchGapsOf(context),
  ]);
  // Another branch than the default may gain code that nobody has reviewed.
  const isSameBase = (sha: string | undefined): boolean =>
    remote.baseBranch === repo.defaultBranch || ('commit' in base && base.commit.sha === sha);
  const isPlanned = consents.some(
    (one) => one.kind === 'plan' && one.head === remote.head && one.isApprover && isSameBase(one.base),
  );
  const circumstances = {
    head: pull.mergeGroup?.head ?? remote.head,
    consents,
    recent,
    alertNotes: linkedAlertNotes(await app.store.linkedAlerts.of(pull.id)),
    branchGaps,
    isPlanned,
    isTrusted: !remote.isFork || isPlanned || pull.mergeGroup !== null,
  };
  if ('remedy' in base) {
    const measuredAt = pull.report?.facts.measuredAt ?? pull.createdAt.toISOString();
    return conclude(
      context,
      circumstances,
      factsOf({ basis: 'dry-run', measuredAt, failures: [base] }),
      undefined,
      undefined,
    );
  }
  const wanted = { base, head: circumstances.head, lastReview, isTrusted: circumstances.isTrusted };
  const concludeFrom = async (job: CheckJob): Promise<Assessment> =>
    conclude(context, circumstances, factsFrom(job), job, await currentPlanJob(context, job));
  const job = await currentJob(context, wanted);
  const assessment = await concludeFrom(job);
  return assessment.report.review?.isExpired ? concludeFrom(await renewed(context, wanted, job)) : assessment;
}

/** Rules that cannot be read must not hold up a verdict, least of all the withdrawal of a pass. */
async function branchGapsOf({ app, repo, remote: { baseBranch } }: ReconcileContext): Promise<string[]> {
  try {
    const rules = await branchRules(repo, baseBranch);
    return [checkGap(rules, baseBranch, repo.appId), mergeGap(rules, baseBranch)].flatMap(
      (gap) => gap?.problem ?? [],
    );
  } catch (error) {
    app.log.warn({ repository: repo.fullName, cause: messageOf(error) }, "the branch's rules cannot be read");
    return [`The rules of ${quoted(baseBranch)} could not be read, so the check may not be enforced.`];
  }
}

async function baseOf({
  defaultBranch,
  clone,
  config,
  pull,
  remote,
  repo,
}: ReconcileContext): Promise<Base | Failure> {
  if (defaultBranch instanceof ProvisoError)
    return {
      subject: 'The configuration',
      reason: defaultBranch.message,
      remedy: 'Correct it on the default branch.',
    };
  const branch = pull.mergeGroup?.baseBranch ?? remote.baseBranch;
  const isDefault = branch === repo.defaultBranch;
  if (!isDefault && !matchesAny(config.branches, branch)) {
    const reason = `it is aimed at ${quoted(branch)}, which is neither the default branch nor listed in \`branches\``;
    return { subject: 'The pull request', reason, remedy: `Aim it at ${quoted(repo.defaultBranch)}.` };
  }
  if (isDefault && !pull.mergeGroup) return defaultBranch;
  const tip = await (pull.mergeGroup
    ? commitFrom(defaultBranch.repository, repo.remote, pull.mergeGroup.base)
    : clone.mirror.branch(branch));
  if (!tip) throw new ProvisoError('unavailable', `${quoted(branch)} is gone`, 10);
  return openBase(
    defaultBranch.repository,
    tip,
    isDefault ? clone.origin : { ...clone.origin, defaultBranches: [branch], isSideBranch: true },
    clone.tip,
  );
}

function conclude(
  context: ReconcileContext,
  { head, consents, recent, alertNotes, branchGaps, isPlanned, isTrusted }: Circumstances,
  measured: Facts,
  job: CheckJob | undefined,
  planJob: Job | undefined,
): Assessment {
  const { pull, remote, config, actor } = context;
  const { policy, calendar } = config;
  const now = new Date();
  const mayPlan =
    isTrusted && (isPlanned || !job?.provisional.terraform.some(({ runsCode }) => runsCode.length > 0));
  const facts = {
    ...withPlans(measured, plansFrom(planJob, measured)),
    timing: {
      ...measured.timing,
      ...calendarAt(calendar, environmentsOf(measured), now),
    },
  };
  // Once someone else has pushed, the intent no longer says what the change is.
  const proposal = pull.proposal?.commit === remote.head ? pull.proposal : undefined;
  const judged = judge(facts, policy, {
    actor,
    request: pull.proposal && requestOf(pull.proposal.intent),
    recent,
    now,
  });
  const change = {
    base: job?.subject.base ?? context.clone.tip.sha,
    head,
    branch: pull.branch,
    summary: proposal ? summaryOf(proposal.intent) : null,
  };
  const size = approvedScopeOf(reportOf(change, facts, judged).code, facts, judged);
  // Against another branch, the same head is another change.
  const footprint = { ...size, items: [`a merge into ${quoted(remote.baseBranch)}`, ...size.items] };
  const { verdict, review } = applyReview(judged, {
    head: remote.head,
    footprint,
    actor,
    approvals: policy.approvals,
    consents,
  });

  const passes = verdict.decision === 'allow' && !verdict.provisional;
  const validUntil = passes
    ? expiryOf(facts, policy, actor, verdict.level, job?.renewedAt ?? null)
    : undefined;
  const isExpired = validUntil !== undefined && validUntil <= now;
  const earlier = cardRevisionsOf(context).findLast(
    (one) =>
      one.footprint.isFinal && podsIn(one.footprint) !== podsIn(footprint) && one.footprint.pods.length > 0,
  );
  const report: Report = {
    ...reportOf(change, facts, { ...verdict, provisional: verdict.provisional || isExpired }),
    notes: [
      ...(proposal?.notes ??
        (pull.proposal ? ['Someone has pushed to this branch since it was proposed.'] : [])),
      ...alertNotes,
    ],
    review: {
      ...review,
      podsBefore:
        earlier && facts.workloads.length > 0 && facts.basis !== 'git' ? podsIn(earlier.footprint) : null,
      waitsForPlan: !mayPlan && verdict.provisional,
      validUntil: validUntil?.toISOString() ?? null,
      isExpired,
      ...(branchGaps.length > 0 && { branchGaps }),
    },
  };
  const paceEnds = judged.reasons.some(({ rule }) => rule === 'pace')
    ? recent.map(({ mergedAt }) => new Date(mergedAt.getTime() + policy.paceWindow * 1000))
    : [];
  const wakeAt = [validUntil ?? [], facts.timing.until === null ? [] : new Date(facts.timing.until), paceEnds]
    .flat()
    .filter((time) => time > now);
  return {
    report,
    footprint,
    job,
    planJob,
    jobsToStart: [...(job && isTrusted ? [job] : []), ...(planJob && mayPlan ? [planJob] : [])],
    wakeAt,
    undone: recent.findLast((one) => undoes(facts, one.facts))?.number,
  };
}

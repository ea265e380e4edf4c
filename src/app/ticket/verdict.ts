import { calendarAt } from '../../footprint/timing.ts';
import { getIssue, type Issue } from '../../github/issues.ts';
import { requestOf, summaryOf } from '../../intent/intent.ts';
import { ProvisoError } from '../../util/errors.ts';
import { environmentsOf, type Facts } from '../../model/facts.ts';
import { type Report, reportOf } from '../../model/report.ts';
import type { ApprovedScope } from '../../model/review.ts';
import { type ActionErrand, isRoutedToApi } from '../../model/ticket.ts';
import type { Verdict } from '../../model/verdict.ts';
import { describeTime } from '../../util/words.ts';
import { approvedScopeOf } from '../../risk/approved-scope.ts';
import { decisionOf, judge } from '../../risk/judge.ts';
import { applyReview } from '../../risk/review.ts';
import type { WorkItem } from '../../store/work-item.ts';
import { type App, audit, type Clone, freshClone, recentIn } from '../app.ts';
import { reviewDecisionsOf } from '../review/decisions.ts';
import { claimOf, type RunningJob } from '../jobs/protocol.ts';
import { ReconcileContext } from '../reconcile-context.ts';

/** No merge stands between an action and the cluster, so it takes an approval at any level. */
export function withApproval(verdict: Verdict): Verdict {
  if (verdict.reasons.some(({ rule }) => rule === 'approval-required')) return verdict;
  const reasons = verdict.reasons.concat({
    rule: 'approval-required',
    effect: 'ask',
    message: 'It changes the cluster directly, without a merge.',
    remedy: 'Have an approver comment `/proviso approve CODE` on its issue.',
  });
  return { ...verdict, reasons, decision: decisionOf(reasons) };
}

/** An issue is visited as a pull request whose head never moves. */
export function issueContext(
  app: App,
  clone: Clone,
  pull: WorkItem,
  issue: Issue,
): Promise<ReconcileContext> {
  return ReconcileContext.begin(app, clone, pull, {
    ...issue,
    author: clone.repo.botLogin,
    head: pull.proposal?.base ?? '',
    branch: '',
    isFork: false,
    baseBranch: clone.repo.defaultBranch,
    mergedAt: null,
  });
}

export async function judgeTicket(
  context: ReconcileContext,
  measured: Facts,
): Promise<{ report: Report; footprint: ApprovedScope }> {
  const { app, repo, pull, config, actor, remote } = context;
  const { head } = remote;
  const now = new Date();
  const timing = { ...measured.timing, ...calendarAt(config.calendar, environmentsOf(measured), now) };
  const facts = { ...measured, timing };
  const intent = pull.proposal?.intent;
  const recent = (await recentIn(app, repo.id)).filter(({ number }) => number !== remote.number);
  const judged = withApproval(
    judge(facts, config.policy, { actor, request: intent ? requestOf(intent) : null, recent, now }),
  );
  const change = { base: head, head, branch: null, summary: intent ? summaryOf(intent) : null };
  const footprint = approvedScopeOf(reportOf(change, facts, judged).code, facts, judged);
  const { consents } = await reviewDecisionsOf(context);
  const { approvals } = config.policy;
  const { verdict, review } = applyReview(judged, { head, footprint, actor, approvals, consents });
  const rest = { podsBefore: null, waitsForPlan: false, validUntil: null, isExpired: false };
  return { footprint, report: { ...reportOf(change, facts, verdict), review: { ...review, ...rest } } };
}

/** Why a ticket can no longer be used, whatever its facts. */
export function lapseOf(
  { pull, remote, config }: ReconcileContext,
  { expiresAt, action }: ActionErrand,
): { state: 'expired' | 'withdrawn' | 'refused'; why: string } | undefined {
  const rejection = pull.memory.consents.find(({ kind }) => kind === 'reject');
  if (rejection) return { state: 'refused', why: `\`${rejection.login}\` rejected it: ${rejection.reason}` };
  if (pull.withdrawn) return { state: 'withdrawn', why: 'the agent withdrew it' };
  if (remote.state !== 'open') return { state: 'withdrawn', why: 'its issue was closed' };
  if (Date.parse(expiresAt) <= Date.now())
    return { state: 'expired', why: `the ticket expired at ${describeTime(expiresAt)}` };
  if (config.paused) return { state: 'refused', why: 'all agents are paused' };
  if (isRoutedToApi(config.actions, action)) return undefined;
  return { state: 'refused', why: 'the configuration no longer routes it to `approved_api`' };
}

/** Spends the ticket if the approval covers these facts. Otherwise gives the reason, and the job ends here. */
export async function consumeTicket(app: App, job: RunningJob, facts: Facts): Promise<string | null> {
  const { workItems, planIds, jobs, queue } = app.store;
  const pull = await workItems.get(job.pullRequestId);
  if (claimOf(job).kind !== 'act' || pull?.errand?.kind !== 'action' || pull.number === null)
    throw new ProvisoError('bad-request', 'only an act job has a ticket');
  const used = new ProvisoError('conflict', 'this ticket has been used');
  if (await planIds.wasUsedBy(job.id)) throw used;
  const issue = (await getIssue(job.repo, pull.number)) ?? { number: pull.number, url: '', state: 'closed' };
  const context = await issueContext(app, await freshClone(app, job.repo), pull, issue);
  if (
    context.events.some(
      ({ event, isHandled }) => event.type === 'command' && event.name === 'reject' && !isHandled,
    )
  ) {
    await queue.now(pull.id);
    throw new ProvisoError('unavailable', 'a rejection has yet to be read', 1);
  }
  const { report } = await judgeTicket(context, facts);
  await context.audit(job.id, 'facts', null, {
    summary: `code ${report.code}, before acting`,
    run: job.runUrl,
    report,
  });
  const stopped = lapseOf(context, pull.errand)?.why ?? objectionTo(report, pull.report);
  if (stopped !== undefined) {
    await jobs.finish(job.id, { outcome: 'acted', stopped });
    await queue.now(pull.id);
    return stopped;
  }
  const { id } = await planIds.issue(job.id, '', new Date(pull.errand.expiresAt));
  if (!(await planIds.use(id))) throw used;
  // The job may have been given up meanwhile, and reported as not having begun.
  claimOf({ ...job, result: (await jobs.get(job.id))?.result ?? null });
  await audit(app, `${pull.id} consumed`, {
    type: 'action',
    repository: pull.repository,
    id: pull.id,
    pullRequest: pull.number,
    actor: null,
    details: {
      summary: `ticket consumed: ${report.summary}`,
      approvedBy: report.review?.approvedBy,
      run: job.runUrl,
    },
  });
  return null;
}

function objectionTo({ verdict, review, facts }: Report, approved: Report | null): string | undefined {
  if (verdict.provisional) return 'its facts did not come from a dry-run';
  const [lapsed] = review?.void ?? [];
  if (verdict.decision !== 'allow')
    return lapsed
      ? `the approval of \`${lapsed.login}\` is void: ${lapsed.why}`
      : (verdict.reasons.find(({ effect }) => effect !== 'warn')?.message ?? 'it is not approved');
  // A scale up that has become a scale down of the same size is no larger, and is not what was approved.
  const removed = (all: Facts | undefined): number =>
    (all?.workloads ?? []).reduce((total, { pods }) => total + (pods.removed ?? 0), 0);
  return removed(facts) > removed(approved?.facts)
    ? 'it would now remove pods that the card did not show'
    : undefined;
}

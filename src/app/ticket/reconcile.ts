import { prose } from '../../card/inert.ts';
import { ticketHeadline } from '../../card/ticket.ts';
import { rateLimitSeconds, statusOf } from '../../github/faults.ts';
import type { Repo } from '../../github/github.ts';
import { closeIssue, getIssue, type Issue, openIssue } from '../../github/issues.ts';
import { titleOf } from '../../intent/intent.ts';
import type { ActionErrand } from '../../model/ticket.ts';
import type { Job } from '../../store/jobs.ts';
import type { WorkItem, StoredProposal } from '../../store/work-item.ts';
import { type App, audit, freshClone } from '../app.ts';
import { type CheckJob, factsFrom } from '../jobs/check.ts';
import { runCommands } from '../review/commands/run.ts';
import { followJob, startJob } from '../jobs/run.ts';
import { publishCard, settleCardInDoubt } from '../pull-request/publish.ts';
import { sealedTicket } from './seal.ts';
import { judgeTicket, lapseOf, issueContext } from './verdict.ts';
import type { ReconcileContext } from '../reconcile-context.ts';

type TicketProgress = Pick<ActionErrand, 'state' | 'detail'>;

const sentence = (text: string): string => text.replace(/\.?$/, '.');
const notDone = (state: TicketProgress['state'], why: string): TicketProgress => ({
  state,
  detail: `Nothing was changed: ${sentence(why)}`,
});
const isOver = ({ state }: TicketProgress): boolean => state !== 'pending_approval' && state !== 'running';

/** Takes a ticket one step on. It gets one act job in its life, whatever is said or repeated later. */
export async function reconcileTicket(
  app: App,
  repo: Repo,
  pull: WorkItem,
  before: ActionErrand,
): Promise<void> {
  const { proposal } = pull;
  if (!proposal) return;
  const issue = await issueFor(app, repo, pull, proposal, before);
  if (typeof issue === 'string') return endWithoutIssue(app, repo, pull, before, issue);
  const context = await issueContext(app, await freshClone(app, repo), pull, issue);
  await context.save({ number: issue.number, url: issue.url, state: issue.state });
  const check = await checkJobOf(context, before);
  await settleCardInDoubt(context);
  await runCommands(context);

  const measured = factsFrom(check);
  const { report, footprint } = await judgeTicket(context, measured);
  let job = await app.store.jobs.latestFor(pull.id, 'act');
  const lapse = lapseOf(context, before);
  const { decision, provisional, reasons } = report.verdict;
  if (!job && !lapse && !isOver(before) && decision === 'allow' && !provisional) {
    const { sha } = context.clone.tip;
    const subject = { configuredBy: sha, origin: context.clone.origin, action: before.action };
    job = await app.store.jobs.add(pull.id, { kind: 'act', ...subject }, null);
  }
  const standing = async (): Promise<TicketProgress> => {
    if (isOver(before)) return before;
    if (job) return standingOf(app, await followJob(app, repo, job));
    if (lapse) return notDone(lapse.state, lapse.why);
    if (decision === 'refuse' && !provisional && !report.review?.overridableBy)
      return notDone('refused', reasons.find(({ effect }) => effect === 'refuse')?.message ?? '');
    return { state: 'pending_approval', detail: null };
  };
  const errand = { ...before, ...(await standing()) };
  // What was decided stays on the card, whatever policy or the calendar say later.
  const shown = (isOver(before) || before.state === 'running') && pull.report ? pull.report : report;
  // An action counts towards `pace` as a merge does.
  const hasActed = errand.state === 'done' || errand.state === 'unknown';
  await context.save({ errand, report: shown, mergedAt: pull.mergedAt ?? (hasActed ? new Date() : null) });
  if (check.result)
    await context.audit(check.id, 'facts', null, {
      summary: `code ${report.code}`,
      run: check.runUrl,
      report,
    });
  await publishCard(context, {
    report: shown,
    footprint,
    job: check,
    planJob: undefined,
    jobsToStart: [],
    undone: undefined,
    wakeAt: [],
  });
  if (isOver(errand)) return finish(context, errand, job);
  if (!job) await context.wakeAt(new Date(errand.expiresAt));
  await startJob(app, repo, job ?? check);
}

/** Or why there is none, and never will be. */
async function issueFor(
  app: App,
  repo: Repo,
  pull: WorkItem,
  proposal: StoredProposal,
  errand: ActionErrand,
): Promise<Issue | string> {
  const { agent, intent } = proposal;
  if (pull.number !== null) return (await getIssue(repo, pull.number)) ?? 'its issue was deleted';
  const body = `Asked for by agent \`${agent}\`. Proviso's comment below says what approving it will do.\n\n${sealedTicket(app, repo, proposal, errand)}`;
  return openIssue(repo, pull.id, { title: titleOf(intent), body }).catch((error: unknown) => {
    if (![403, 404, 410].includes(statusOf(error) ?? 0) || rateLimitSeconds(error)) throw error;
    return 'no issue could be opened: the repository needs issues, and the app the right to write them';
  });
}

async function endWithoutIssue(
  app: App,
  repo: Repo,
  pull: WorkItem,
  before: ActionErrand,
  why: string,
): Promise<void> {
  const job = await app.store.jobs.latestFor(pull.id, 'act');
  const standing = isOver(before)
    ? before
    : job?.runId
      ? await standingOf(app, await followJob(app, repo, job))
      : notDone('refused', why);
  if (!isOver(standing)) return;
  const errand = { ...before, ...standing };
  await auditEnd(app, pull, errand, job);
  await app.store.workItems.update(pull.id, { errand, state: 'closed', isFinished: true });
}

async function checkJobOf(
  { app, repo, pull, remote, clone }: ReconcileContext,
  { action }: ActionErrand,
): Promise<CheckJob> {
  const { jobs } = app.store;
  const { head } = remote;
  const job =
    (await jobs.latestFor(pull.id)) ??
    (await jobs.add(
      pull.id,
      {
        kind: 'check',
        configuredBy: clone.tip.sha,
        origin: clone.origin,
        base: head,
        head,
        rechecks: 0,
        lastReview: 0,
        action,
      },
      pull.report?.facts ?? null,
    ));
  const { subject, provisional } = job;
  if (subject.kind !== 'check' || !provisional) throw new Error(`ticket ${pull.id} has no dry-run`);
  return { ...(await followJob(app, repo, job)), subject, provisional };
}

async function standingOf({ store }: App, { id, result }: Job): Promise<TicketProgress> {
  if (!result) return { state: 'running', detail: null };
  if (result.outcome === 'acted')
    return result.stopped === null
      ? { state: 'done', detail: 'The API server accepted the change.' }
      : notDone('stopped', result.stopped);
  const how = (await store.planIds.wasUsedBy(id))
    ? 'It had consumed the ticket, so it may have acted: look at the workload before asking again.'
    : 'It had not consumed the ticket, so it had no leave to act.';
  const why = result.outcome === 'failed' ? result.reason : 'it gave no account';
  return { state: 'unknown', detail: `The CI job failed, and is not retried: ${sentence(why)} ${how}` };
}

function auditEnd(
  app: App,
  pull: WorkItem,
  { state, detail }: TicketProgress,
  job: Job | undefined,
): Promise<void> {
  return audit(app, `${pull.id} ended`, {
    type: 'action',
    repository: pull.repository,
    id: pull.id,
    pullRequest: pull.number,
    actor: null,
    details: { summary: `${state}: ${detail}`, state, run: job?.runUrl ?? null },
  });
}

async function finish(context: ReconcileContext, errand: ActionErrand, job: Job | undefined): Promise<void> {
  const { app, repo, remote, pull, thread } = context;
  await auditEnd(app, pull, errand, job);
  // An edit of the card notifies nobody.
  const run = job?.runUrl ? `\n\n<sub>[CI run](${job.runUrl})</sub>` : '';
  if (job)
    await thread.publish('action', `**${ticketHeadline(errand)}** · ${prose(errand.detail ?? '')}${run}`);
  // An unknown outcome stays open, for a person to look into.
  const closes = remote.state === 'open' && errand.state !== 'unknown';
  if (closes) await closeIssue(repo, remote.number);
  await context.save({ state: closes ? 'closed' : remote.state, isFinished: true });
}

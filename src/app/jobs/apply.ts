import { appliedAsMarkdown, appliedSummary, differenceAsMarkdown } from '../../card/apply.ts';
import { factsOfPlan } from '../../footprint/facts.ts';
import { calendarAt } from '../../footprint/timing.ts';
import { type Applied, type ApplySubject, slotOf } from '../../model/job.ts';
import { workspaceKeyOf } from '../../model/recent.ts';
import { type Report, reportOf } from '../../model/report.ts';
import type { Workspace, WorkspaceFact } from '../../model/terraform.ts';
import { judge } from '../../risk/judge.ts';
import { approvalsFor, describeApprovers } from '../../risk/review.ts';
import type { Job } from '../../store/jobs.ts';
import type { WorkItem } from '../../store/work-item.ts';
import { followJob, startJob } from './run.ts';
import type { ReconcileContext } from '../reconcile-context.ts';

type ApplyJob = Job & { subject: ApplySubject };

export function plansToApply({ report }: WorkItem): WorkspaceFact[] {
  return report?.facts.terraform.filter(({ appliedBy }) => appliedBy === 'proviso') ?? [];
}

/** Takes each workspace of a merged pull request one step towards being applied. An apply is never tried again unasked. */
export async function applyMerged(context: ReconcileContext): Promise<void> {
  const { pull, remote, repo, config } = context;
  if (!pull.outcome || remote.baseBranch !== repo.defaultBranch) return;
  const { check, mergedBy, prediction } = pull.outcome;
  const isReviewed = check === 'passed' && mergedBy !== null && !mergedBy.endsWith('[bot]');
  for (const plan of plansToApply(pull)) {
    const workspace = config.workspaces.find(
      ({ name, appliedBy }) => name === plan.workspace && appliedBy === 'proviso',
    );
    if (workspace) await advance(context, workspace, prediction.commit, isReviewed ? plan : null);
  }
}

async function advance(
  context: ReconcileContext,
  workspace: Workspace,
  commit: string,
  reviewed: WorkspaceFact | null,
): Promise<void> {
  const { app, repo, clone, pull } = context;
  const add = (plan: WorkspaceFact | null): Promise<Job> =>
    app.store.jobs.add(
      pull.id,
      {
        kind: 'apply',
        configuredBy: clone.tip.sha,
        origin: clone.origin,
        workspace: workspace.name,
        commit,
        reviewed: plan,
        rechecks: pull.rechecks,
        extraSeconds: 2 * workspace.timeout,
      },
      null,
    );
  const latest = await latestApply(context, workspace.name);
  if (!latest) await add(reviewed);
  else if (latest.result) {
    const approved = await announce(context, latest);
    const { result, subject } = latest;
    const isDone = result.outcome === 'applied' && result.error === null;
    if (approved) await add(approved);
    else if (!isDone && subject.rechecks < pull.rechecks) await add(subject.reviewed);
  }
  // One at a time, in the order of asking.
  const first = await app.store.jobs.firstInLine(
    repo.id,
    slotOf({ kind: 'apply', workspace: workspace.name }),
  );
  if (first?.pullRequestId === pull.id) await startJob(app, repo, first);
  else if (first && !first.dispatchedAt) await app.store.queue.now(first.pullRequestId);
}

async function latestApply(
  { app, repo, pull }: ReconcileContext,
  workspace: string,
): Promise<ApplyJob | undefined> {
  const stored = await app.store.jobs.latestFor(pull.id, slotOf({ kind: 'apply', workspace }));
  const job = stored && (await followJob(app, repo, stored));
  return job?.subject.kind === 'apply' ? { ...job, subject: job.subject } : undefined;
}

/** Says how a job ended. Gives its plan if that differed and has been approved since. */
async function announce(context: ReconcileContext, job: ApplyJob): Promise<WorkspaceFact | undefined> {
  const { app, pull, thread, config } = context;
  const { result, subject, runUrl } = job;
  const say = async (summary: string, markdown: string): Promise<void> => {
    await context.audit(job.id, 'apply', null, {
      summary: `${subject.workspace}: ${summary}`,
      commit: subject.commit,
      run: runUrl,
      result,
    });
    await thread.publish(`apply ${job.id}`, markdown);
  };
  if (result?.outcome === 'differs') {
    const card = cardFor(context, subject, result.plan);
    const given = pull.memory.planApprovals
      .filter(({ code }) => code === card.code)
      .map(({ login }) => login);
    const rights = await Promise.all(given.map((login) => context.rightsOf(login)));
    const approvedBy = given.filter((_, index) => rights[index]?.isApprover);
    const { approvals } = config.policy;
    const needed = Math.max(0, approvalsFor(card.verdict.level, approvals) - approvedBy.length);
    await say(
      `the plan differs, code ${card.code}`,
      differenceAsMarkdown(
        card,
        subject.reviewed,
        {
          needed,
          approvedBy,
          from: describeApprovers(approvals),
        },
        runUrl,
      ),
    );
    return needed === 0 ? result.plan : undefined;
  }
  if (result?.outcome !== 'applied' && result?.outcome !== 'failed') return undefined;
  const hasBegun = await app.store.planIds.wasUsedBy(job.id);
  const ending: Applied =
    result.outcome === 'applied'
      ? result
      : { outcome: 'applied', done: hasBegun ? null : [], failed: [], error: result.reason };
  const footer = runUrl ? `\n\n<sub>[CI run](${runUrl})</sub>` : '';
  await say(appliedSummary(ending), appliedAsMarkdown(subject, ending) + footer);
  if (hasBegun && job.renewedAt === null) await planOthersAgain(context, job);
  return undefined;
}

/** The state has moved under the open pull requests for this workspace. */
async function planOthersAgain({ app, pull }: ReconcileContext, job: ApplyJob): Promise<void> {
  const { workItems, queue, jobs } = app.store;
  for (const { id } of await workItems.overlapping(pull, [workspaceKeyOf(job.subject.workspace)])) {
    await workItems.askForRecheck(id);
    await queue.now(id);
  }
  await jobs.renew(job.id, new Date());
}

function cardFor({ config }: ReconcileContext, { commit }: ApplySubject, plan: WorkspaceFact): Report {
  const planned = factsOfPlan(plan, config, plan.plannedAt ?? new Date().toISOString());
  const facts = {
    ...planned,
    timing: { ...planned.timing, ...calendarAt(config.calendar, [plan.environment], new Date()) },
  };
  const verdict = judge(facts, config.policy, { actor: { kind: 'contributor' }, request: null });
  return reportOf({ base: commit, head: commit, branch: null, summary: null }, facts, verdict);
}

/** The codes of the plans that wait for a new approval. */
export async function codesToApprove(context: ReconcileContext): Promise<string[]> {
  const jobs = await Promise.all(
    plansToApply(context.pull).map(({ workspace }) => latestApply(context, workspace)),
  );
  return jobs.flatMap((job) =>
    job?.result?.outcome === 'differs' ? cardFor(context, job.subject, job.result.plan).code : [],
  );
}

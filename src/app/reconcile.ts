import { conclusionOf } from '../card/check.ts';
import { commitFrom } from '../git/mirror.ts';
import type { Repo } from '../github/github.ts';
import { deleteBranch, findPull, getPull, openPull, type RemotePull, updatePull } from '../github/pulls.ts';
import { titleOf } from '../intent/intent.ts';
import { idOfBranch } from '../model/proposal.ts';
import type { WorkItem } from '../store/work-item.ts';
import { type App, type Clone, freshClone, repoOf } from './app.ts';
import { applyMerged, plansToApply } from './jobs/apply.ts';
import { assess } from './pull-request/assess.ts';
import { runCommands } from './review/commands/run.ts';
import { noteLateResolution } from './pull-request/linked-alerts.ts';
import { watchRollout, recordMerge } from './pull-request/watch-rollout.ts';
import { startJob } from './jobs/run.ts';
import { reconcileGroup } from './merge-group/reconcile.ts';
import { publish, settleCardInDoubt, setTouches, wakeSharers } from './pull-request/publish.ts';
import { callNext, tryAgainLater, waitsItsTurn } from './retry.ts';
import { proposalOn } from './proposals/commit.ts';
import { auditProposal } from './proposals/submit.ts';
import { reconcileTicket } from './ticket/reconcile.ts';
import { isWaitingCommand } from './track.ts';
import { reconcilePlanRequest } from './plan-request/reconcile.ts';
import { ReconcileContext } from './reconcile-context.ts';

/**
 * Brings one pull request's card and check in line with what GitHub and the store say now. Events only
 * ask for this, and it may run any number of times, so their order and repetition cannot matter.
 */
export async function reconcile(app: App, id: string): Promise<'ok' | 'failed' | 'waiting'> {
  const { workItems } = app.store;
  const pull = await workItems.begin(id);
  if (!pull) return 'ok';
  const attempts = pull.turn;
  if (await waitsItsTurn(app, pull)) return workItems.update(id, { attempts }).then(() => 'waiting');
  try {
    await bringUpToDate(app, pull);
  } catch (error) {
    await tryAgainLater(app, pull, error);
    return 'failed';
  }
  await workItems.update(id, { attempts, failures: 0 });
  await callNext(app, id);
  return 'ok';
}

async function bringUpToDate(app: App, pull: WorkItem): Promise<void> {
  const repo = await repoOf(app, pull);
  await app.store.repositories.note(repo ?? { id: pull.repositoryId, fullName: pull.repository });
  // The sweep takes it up again if the app is installed anew.
  if (!repo) return app.store.repositories.markUninstalled(pull.repositoryId);
  if (!pull.mayPass && !pull.errand) await app.budget.assertReadsToSpare(repo.installationId);
  if (pull.errand?.kind === 'action') return reconcileTicket(app, repo, pull, pull.errand);
  if (pull.errand) return reconcilePlanRequest(app, repo, pull);
  if (pull.mergeGroup) return reconcileGroup(app, repo, pull, pull.mergeGroup);
  pull = await noteLateResolution(app, repo, pull);
  const isWaitedOn = (await app.store.events.of(pull.id)).some(isWaitingCommand);
  // A merge is final, so following it needs no word from GitHub.
  if (pull.outcome && !isWaitedOn && plansToApply(pull).length === 0)
    return watchRollout(app, repo, pull, pull.outcome);

  // Git first: a pull request that is still open after that is not measured against its own merge.
  const clone = await freshClone(app, repo);
  if (pull.number === null && !pull.proposal) pull = await withProposal(app, clone, pull);
  const remote = await remotePull(app, repo, pull);
  if (!remote) return app.store.workItems.update(pull.id, { state: 'closed', isFinished: true });
  const context = await ReconcileContext.begin(app, clone, pull, remote);
  await context.save({
    number: remote.number,
    url: remote.url,
    state: remote.state,
    branch: remote.branch,
    baseBranch: remote.baseBranch,
    isFinished: false,
  });
  await adoptProposal(context);
  await settleCardInDoubt(context);
  if (remote.state === 'merged' && !pull.outcome) await recordMerge(context);
  try {
    await runCommands(context);
  } catch (error) {
    // A reply that GitHub refuses must not keep a stale pass alive.
    if (context.remote.state === 'open' && context.pull.mayPass) await withdrawIfStale(context);
    throw error;
  }
  if (context.remote.state === 'open') await review(context);
  if (context.remote.state === 'open' && (context.pull.withdrawn || (await isAbandoned(context)))) {
    context.remote = await updatePull(repo, remote.number, { state: 'closed' });
  }
  if (context.remote.state !== 'open') await finish(context);
}

async function review(context: ReconcileContext): Promise<void> {
  const assessment = await assess(context);
  for (const time of assessment.wakeAt) await context.wakeAt(time);
  await publish(context, assessment);
  // After the pending check is there, so that a merge cannot slip between the two.
  for (const job of assessment.jobsToStart) await startJob(context.app, context.repo, job);
}

async function withdrawIfStale(context: ReconcileContext): Promise<void> {
  const assessment = await assess(context);
  if (conclusionOf(assessment.report) !== 'success') await publish(context, assessment);
}

async function finish(context: ReconcileContext): Promise<void> {
  const { app, repo, remote } = context;
  await setTouches(context, []);
  const { proposal, branch, outcome } = context.pull;
  // A branch that someone has pushed to holds their work too.
  const isOnlyOurs = remote.state === 'merged' || proposal?.commit === remote.head;
  if (proposal && isOnlyOurs && (await context.clone.mirror.branch(branch))) await deleteBranch(repo, branch);
  await context.save({
    state: remote.state,
    mayPass: false,
    // Another pull request may write to this commit's check before this one is reopened.
    memory: { ...context.pull.memory, check: undefined },
    withdrawn: false,
    isFinished: !outcome || outcome.isFinished,
  });
  await applyMerged(context);
  context.pull = await noteLateResolution(app, repo, context.pull);
  await wakeSharers(context, [remote.head]);
  if (outcome) await watchRollout(app, repo, context.pull, outcome);
}

/** Undefined where there is none and never will be. */
async function remotePull(app: App, repo: Repo, pull: WorkItem): Promise<RemotePull | undefined> {
  const found = await (pull.number === null ? findPull(repo, pull.branch) : getPull(repo, pull.number));
  if (found || !pull.proposal) return found;
  if (pull.withdrawn) return deleteBranch(repo, pull.branch).then(() => undefined);
  const { agent, parties, intent } = pull.proposal;
  const body = `${agent === null ? `Asked for by \`${parties[0]}\`` : `Proposed by agent \`${agent}\``}. Proviso's comment below says what merging it will do.`;
  return openPull(repo, pull.branch, { title: titleOf(intent), body }).catch(async (error: unknown) => {
    if (await (await freshClone(app, repo)).mirror.branch(pull.branch)) throw error;
    return undefined;
  });
}

/** A proposal whose commit reached GitHub, and which the store then missed or lost. */
async function withProposal(app: App, { mirror }: Clone, pull: WorkItem): Promise<WorkItem> {
  const head = await mirror.branch(pull.branch);
  const proposal = head && (await proposalOn(app, mirror.repository, head, pull.id));
  if (!proposal) return pull;
  await auditProposal(app, pull.repository, proposal);
  await app.store.workItems.update(pull.id, { proposal });
  return { ...pull, proposal };
}

/** The commits say whose change it is. That holds when the store has lost it, or missed a revision. */
async function adoptProposal(context: ReconcileContext): Promise<void> {
  const { app, pull, remote, repo, clone } = context;
  const id = idOfBranch(remote.branch);
  if (id === undefined || remote.isFork || pull.proposal?.commit === remote.head) return;
  const proposal = await proposalOn(
    app,
    clone.mirror.repository,
    await commitFrom(clone.mirror.repository, repo.remote, remote.head),
    id,
  );
  // GitHub may still name the head from before a revision.
  const isBehind = pull.proposal && (await clone.mirror.branch(pull.branch))?.sha === pull.proposal.commit;
  if (isBehind && pull.proposal) context.remote = { ...remote, head: pull.proposal.commit };
  else if (proposal) {
    await auditProposal(app, repo.fullName, proposal);
    await context.save({ proposal });
  }
}

async function isAbandoned(context: ReconcileContext): Promise<boolean> {
  const { pull, events, config } = context;
  if (!pull.proposal) return false;
  const lastTouched = events.reduce((last, { at }) => Math.max(last, at.getTime()), pull.createdAt.getTime());
  const end = new Date(lastTouched + config.policy.proposalTtl * 1000);
  if (end > new Date()) await context.wakeAt(end);
  else
    await context.thread.publish(
      'closed',
      'Nobody has acted on this proposal within `policy.proposalTtl`, so Proviso closes it.',
    );
  return end <= new Date();
}

import type { Repo } from '../../github/github.ts';
import { closePull, deleteBranch, findPull, getPull, openPull, type RemotePull } from '../../github/pulls.ts';
import { titleOf } from '../../intent/intent.ts';
import { messageOf, ProvisoError } from '../../model/errors.ts';
import { redact } from '../../model/redact.ts';
import type { PullRequest } from '../../store/pull-requests.ts';
import { type App, freshClone, repoOf } from './app.ts';
import { assess } from './assess.ts';
import { startJob } from './job-run.ts';
import { publish } from './publish.ts';

const LONGEST_PAUSE_SECONDS = 45;

/**
 * Brings one pull request's card and check in line with what GitHub and the store say now. Events only
 * ask for this, and it may run any number of times, so their order and repetition cannot matter.
 */
export async function reconcile(app: App, id: string): Promise<void> {
  const pull = await app.store.pullRequests.get(id);
  if (!pull) return;
  try {
    await bringUpToDate(app, pull);
    await app.store.pullRequests.countAttempt(id, 0);
  } catch (error) {
    const asked = error instanceof ProvisoError ? (error.retryAfterSeconds ?? 1) : 1;
    const seconds = Math.max(asked, Math.min(pull.failures / 2, LONGEST_PAUSE_SECONDS));
    app.log.warn(
      { proposal: id, cause: redact(messageOf(error)), retryInSeconds: Math.round(seconds) },
      'reconciling failed',
    );
    await app.store.queue.at(id, new Date(Date.now() + seconds * 1000));
    await app.store.pullRequests.countAttempt(id, pull.failures + 1);
  }
}

async function bringUpToDate(app: App, pull: PullRequest): Promise<void> {
  const repo = await repoOf(app, pull);
  if (!repo) throw new ProvisoError('unavailable', `the app is not installed on ${pull.repository}`, 3600);
  const remote = await remotePull(app, repo, pull);
  const state = remote?.state ?? 'closed';
  await app.store.pullRequests.setRemote(pull.id, {
    number: remote?.number ?? null,
    url: remote?.url ?? null,
    state,
  });
  if (remote?.state !== 'open') return;

  const assessment = await assess(app, await freshClone(app, repo), pull, remote);
  await app.store.pullRequests.setReport(pull.id, assessment.report);
  await publish(app, repo, pull, remote, assessment);
  if (assessment.validUntil) await app.store.queue.at(pull.id, assessment.validUntil);
  // After the pending check is there, so that a merge cannot slip between the two.
  if (assessment.job) await startJob(app, repo, assessment.job);
}

/** Undefined where there is none and never will be. */
async function remotePull(app: App, repo: Repo, pull: PullRequest): Promise<RemotePull | undefined> {
  const found = await (pull.number === null ? findPull(repo, pull.branch) : getPull(repo, pull.number));
  if (pull.withdrawn) {
    const closed = found?.state === 'open' ? await closePull(repo, found.number) : found;
    if (closed?.state !== 'merged') await deleteBranch(repo, pull.branch);
    return closed;
  }
  if (found) return found;
  const body = `Proposed by agent \`${pull.agent}\`. Proviso's comment below says what merging it will do.`;
  return openPull(repo, pull.branch, { title: titleOf(pull.intent), body }).catch(async (error: unknown) => {
    const { mirror } = await freshClone(app, repo);
    if (await mirror.branch(pull.branch)) throw error;
    return undefined;
  });
}

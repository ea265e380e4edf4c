import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Commit } from '../../git/repository.ts';
import { asksForPerson, type Intent } from '../../intent/intent.ts';
import { readTrailer, trailerFor } from '../../intent/trailer.ts';
import { attempt, ProvisoError } from '../../model/errors.ts';
import { branchOf } from '../../model/proposal.ts';
import type { Report } from '../../model/report.ts';
import { onlyLimitsRefuse } from '../../risk/judge.ts';
import type { PullRequest } from '../../store/pull-requests.ts';
import { draft, reportOnIntent } from '../draft.ts';
import { measure } from '../measure.ts';
import { accessOf, type App, freshClone } from './app.ts';
import type { Caller } from './authenticate.ts';

export type Submission = { refused: Report } | { pull: PullRequest; isRepeat: boolean };

interface Committed {
  report: Report;
  intent: Intent;
  commit: string;
}

const WAIT_FOR_PULL_REQUEST_MILLISECONDS = 8000;
const MOST_LATER_COMMITS = 100;

/**
 * A proposal is accepted once its commit is on GitHub, on a branch named from the idempotency key.
 * Whatever is lost after that, a repeat finds the branch and carries on from it.
 */
export async function submit(
  app: App,
  caller: Caller,
  intent: Intent,
  key: string = randomUUID(),
): Promise<Submission> {
  const { clone, agent } = caller;
  const id = createHash('sha256')
    .update(JSON.stringify([clone.repo.id, agent.name, key]))
    .digest('hex')
    .slice(0, 20);
  const stored = await app.store.pullRequests.get(id);
  if (stored) {
    assertSameIntent(stored.intent, intent);
    return { pull: await reconciled(app, stored.id, stored.number === null), isRepeat: true };
  }
  const earlier = await recover(app, caller, id, intent);
  const outcome = earlier ?? (await commitToGitHub(app, caller, id, intent));
  if ('refused' in outcome) return outcome;
  const branch = branchOf(id);
  const record = {
    id,
    repositoryId: clone.repo.id,
    repository: clone.repo.fullName,
    branch,
    agent: agent.name,
    ...outcome,
  };
  const isNew = await app.store.pullRequests.add({ ...record, report: { ...outcome.report, branch } });
  return { pull: await reconciled(app, id, true), isRepeat: earlier !== undefined || !isNew };
}

export async function preview(app: App, { base, agent }: Caller, intent: Intent): Promise<Report> {
  return (await draft(base, intent, { scope: agent, access: accessOf(app) })).report;
}

async function commitToGitHub(
  app: App,
  caller: Caller,
  id: string,
  intent: Intent,
): Promise<{ refused: Report } | Committed> {
  const { clone, base, agent } = caller;
  const trailersFor = (clean: Intent): string[] => [
    trailerFor({ id, agent: agent.name, intent: clean }, app.settings.signingKey),
  ];
  const {
    commit,
    report,
    intent: clean,
  } = await draft(base, intent, { scope: agent, access: accessOf(app), trailersFor });
  const isOpened =
    report.verdict.decision !== 'refuse' || (asksForPerson(intent) && onlyLimitsRefuse(report.verdict));
  if (!commit || !isOpened) return { refused: report };

  const committed = { report, intent: clean, commit: commit.sha };
  const now = new Date();
  const wait = await app.store.rates.take(clone.repo.id, agent.name, now, agent.proposalsPerHour);
  if (wait !== undefined) {
    throw new ProvisoError(
      'rate-limited',
      `agent \`${agent.name}\` has made its ${agent.proposalsPerHour} proposals for this hour`,
      wait,
    );
  }
  const pushed = await attempt(clone.mirror.pushNew(clone.repo.remote, branchOf(id), commit));
  if (!(pushed instanceof ProvisoError)) return committed;

  // The push may have arrived although its answer did not, or a twin of this request may have won.
  const found =
    (await attempt(freshClone(app, clone.repo))) instanceof ProvisoError
      ? undefined
      : await clone.mirror.branch(branchOf(id));
  if (found?.sha === commit.sha) return committed;
  await app.store.rates.giveBack(clone.repo.id, agent.name, now);
  const recovered = found && (await recover(app, caller, id, intent));
  if (!recovered) throw pushed;
  return recovered;
}

/** The report for a proposal that GitHub has and the store does not. */
async function recover(
  app: App,
  { clone, base, agent }: Caller,
  id: string,
  intent: Intent,
): Promise<Committed | undefined> {
  const head = await clone.mirror.branch(branchOf(id));
  if (!head) return undefined;
  let commit: Commit | undefined = head;
  for (let depth = 0; commit && depth < MOST_LATER_COMMITS; depth++) {
    const accepted = readTrailer(commit.message, app.settings.signingKey);
    if (accepted?.id === id) {
      assertSameIntent(accepted.intent, intent);
      const facts = await measure(base, head, accessOf(app));
      const report = reportOnIntent(
        { base: base.commit.sha, head: head.sha, intent },
        facts,
        base.layout.config.policy,
        { scope: agent },
      );
      return { report, intent: accepted.intent, commit: commit.sha };
    }
    commit = await base.repository.findCommit(`${commit.sha}^`);
  }
  throw new ProvisoError(
    'conflict',
    `branch \`${branchOf(id)}\` exists and is not this app's: use another Idempotency-Key`,
  );
}

function assertSameIntent(first: Intent, second: Intent): void {
  const asked = ({ changes, escalate }: Intent): unknown => JSON.parse(JSON.stringify([changes, escalate]));
  if (isDeepStrictEqual(asked(first), asked(second))) return;
  throw new ProvisoError(
    'conflict',
    'this Idempotency-Key was used for a different intent: use a new key for a new intent',
  );
}

/** The reconciler opens the pull request, as it does everything on GitHub. This waits for one try, within reason. */
export async function reconciled(app: App, id: string, isNeeded: boolean): Promise<PullRequest> {
  const read = async (): Promise<PullRequest> =>
    (await app.store.pullRequests.get(id)) ?? Promise.reject(new Error(`proposal ${id} is not in the store`));
  const before = await read();
  if (!isNeeded) return before;
  await app.store.queue.now(id);
  const deadline = Date.now() + WAIT_FOR_PULL_REQUEST_MILLISECONDS;
  for (let pause = 10; ; pause = Math.min(pause * 1.2, 250)) {
    await sleep(pause);
    const pull = await read();
    if (pull.attempts > before.attempts || Date.now() > deadline) return pull;
  }
}

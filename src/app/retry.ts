import { findCheckRun, writeCheckRun } from '../github/check-run.ts';
import { isRateLimited } from '../github/faults.ts';
import { getPull } from '../github/pulls.ts';
import { messageOf, ProvisoError } from '../util/errors.ts';
import { redact } from '../redact/redact.ts';
import { inSeconds } from '../util/time.ts';
import type { WorkItem } from '../store/work-item.ts';
import { laneOf, urgencyOf } from '../store/urgency.ts';
import type { QueuePosition } from '../store/waiting.ts';
import { type App, repoOf } from './app.ts';

/** A record is tried by itself this often. After that it waits in a line, where one try stands for all. */
const OWN_TRIES = 4;
const LONGEST_PAUSE_SECONDS = { pass: 5, away: 30, broken: 600 };
const PROBE_SECONDS = 5;

/** GitHub's limits are those of an installation, and an owner has one. */
function placeForBudget(pull: WorkItem): QueuePosition {
  const line = `budget ${pull.repository.split('/')[0]} ${urgencyOf(pull)}`;
  return { line, lane: laneOf(pull.repositoryId, pull.proposal?.agent) };
}

/** A new proposal does not overtake those that wait for GitHub to allow more writes. */
export async function waitsItsTurn({ store: { waiting } }: App, pull: WorkItem): Promise<boolean> {
  const place = placeForBudget(pull);
  if (urgencyOf(pull) !== 'proposal' || !(await waiting.isBehindOthers(pull.id, place.line))) return false;
  await waiting.join(pull.id, place, pull.createdAt);
  return true;
}

/** One success calls the next two of its line, so a line empties quickly once it moves. */
export async function callNext({ store: { waiting, queue } }: App, id: string): Promise<void> {
  const line = await waiting.leave(id);
  if (line === undefined) return;
  if (line.startsWith('away')) await waiting.holdUntil(line, new Date());
  for (const next of [...(await waiting.call(line)), ...(await waiting.call(line))]) await queue.now(next);
}

/** Nothing is ever given up. */
export async function tryAgainLater(app: App, { id, turn }: WorkItem, error: unknown): Promise<void> {
  const { workItems, queue, waiting } = app.store;
  const failed = await workItems.get(id);
  if (failed?.turn !== turn) return;
  const isHeld = isRateLimited(error);
  const failures = failed.failures + (isHeld ? 0 : 1);
  const asked = error instanceof ProvisoError ? error.retryAfterSeconds : undefined;
  app.log[isHeld ? 'info' : 'warn']({ id, cause: redact(messageOf(error)), failures }, 'reconciling failed');
  const pull = await withoutDoubtfulPass(app, failed, failures > OWN_TRIES && !isHeld).catch(() => failed);
  const until = new Date(pull.memory.pass?.until ?? 0);
  if (until > new Date()) await queue.at(id, until);

  const longest = LONGEST_PAUSE_SECONDS[pull.mayPass ? 'pass' : asked === undefined ? 'broken' : 'away'];
  const pause = Math.min(2 ** failures / 4, longest);
  if (isHeld) {
    const place = placeForBudget(pull);
    // A withdrawal may use a reserve, so one that passes is not held back by what was refused to another.
    if (!pull.mayPass) await waiting.holdUntil(place.line, inSeconds(asked ?? 1));
    await waiting.join(id, place, pull.mayPass ? inSeconds(asked ?? 1) : pull.createdAt);
  } else if (failures > OWN_TRIES && asked !== undefined) {
    const line = `away ${pull.repositoryId} ${urgencyOf(pull)}`;
    await waiting.holdUntil(line, inSeconds(PROBE_SECONDS));
    await waiting.join(id, { line, lane: '' }, inSeconds(Math.max(pause, asked)));
  } else {
    await waiting.leave(id);
    await queue.at(
      id,
      inSeconds(failures > OWN_TRIES + 4 ? Math.max(pause, LONGEST_PAUSE_SECONDS.away) : pause),
    );
  }
  await workItems.update(id, { attempts: turn, failures });
}

/** Where nothing can be worked out, as when Git fails, a pass must neither outlive its facts nor stand unexamined. */
async function withoutDoubtfulPass(app: App, pull: WorkItem, keepsFailing: boolean): Promise<WorkItem> {
  const { id, number, turn, memory } = pull;
  const { pass } = memory;
  const isExpired = Date.parse(pass?.until ?? '') <= Date.now();
  const isInDoubt = pull.mayPass && !pull.mergeGroup && number !== null && (isExpired || keepsFailing);
  const repo = isInDoubt && (await repoOf(app, pull));
  if (!repo) return pull;
  // The store knows nothing of a pass whose write was in doubt, or that is older than the store.
  const { state, head, url } = await getPull(repo, number);
  if (state !== 'open') return pull;
  const run = await findCheckRun(repo, head);
  const title = isExpired
    ? 'The facts expired, and could not be measured again'
    : 'The pass could not be confirmed';
  const summary = `${title}. Proviso keeps trying.`;
  await app.store.workItems.update(id, { memory: { ...memory, check: undefined } }, turn);
  if (run?.passes)
    await writeCheckRun(repo, { id, head }, run, {
      conclusion: 'action_required',
      title,
      summary,
      detailsUrl: url,
    });
  const changes = {
    mayPass: false,
    memory: {
      ...memory,
      check: undefined,
      pass: undefined,
      expired: isExpired ? pass?.head : memory.expired,
    },
  };
  await app.store.workItems.update(id, changes, turn);
  return { ...pull, ...changes };
}

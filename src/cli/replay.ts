import { basename, resolve } from 'node:path';
import { replayAsText, verdictWords } from '../card/replay.ts';
import { lastSteps } from '../flows/replay/history.ts';
import { replaySteps, secondsSince } from '../flows/replay/replay.ts';
import { summaryOf } from '../flows/replay/summary.ts';
import type { Replay, ReplayedCommit } from '../model/replay.ts';
import { ProvisoError } from '../util/errors.ts';
import { count } from '../util/words.ts';
import { actorOf, localClone, type LocalOptions } from './local.ts';
import { repositoryNameOf } from './repository-name.ts';

export interface ReplayOptions extends Pick<LocalOptions, 'repo' | 'config' | 'agent'> {
  head: string;
  last: string;
  format: 'text' | 'json';
}

export async function replay(options: ReplayOptions): Promise<void> {
  const started = performance.now();
  if (!/^[1-9]\d*$/.test(options.last))
    throw new ProvisoError('bad-usage', '--last must be a whole number of commits, 1 or more');
  const last = Number(options.last);
  const { repository, commit: tip, open } = await localClone({ ...options, base: options.head });
  const steps = await lastSteps(repository, tip, last);
  if (steps.length === 0)
    throw new ProvisoError(
      'bad-usage',
      `${options.head} has no parent to be checked against; if the clone is shallow, run \`git fetch --deepen ${last}\``,
    );
  const commits: ReplayedCommit[] = [];
  for await (const one of replaySteps(steps, {
    open,
    actorUnder: (config) => actorOf(config, options.agent),
  })) {
    commits.unshift(one);
    showProgress(one, commits.length, steps.length);
  }
  const result: Replay = {
    version: 1,
    repository: await repositoryNameOf(options).catch(() => basename(resolve(options.repo))),
    seconds: secondsSince(started),
    notes: steps.length < last ? [`This clone has only ${count(steps.length, 'commit')} with a parent.`] : [],
    summary: summaryOf(commits),
    commits,
  };
  const print = { text: () => replayAsText(result), json: () => JSON.stringify(result, null, 2) };
  process.stdout.write(`${print[options.format]()}\n`);
}

/** On a terminal one line is rewritten, and erased at the end. A log gets a line for each commit. */
function showProgress(one: ReplayedCommit, done: number, total: number): void {
  const line = `[${done}/${total}] ${one.sha.slice(0, 9)} ${verdictWords(one)}, ${one.coverage} (${one.seconds} s)`;
  process.stderr.write(process.stderr.isTTY ? `\r\u001B[K${done < total ? line : ''}` : `${line}\n`);
}

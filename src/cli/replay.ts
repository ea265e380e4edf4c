import { basename, resolve } from 'node:path';
import { replayAsPage } from '../card/replay/page.ts';
import { replayAsText } from '../card/replay/text.ts';
import { verdictWords } from '../card/replay/words.ts';
import { lastSteps } from '../flows/replay/history.ts';
import { replaySteps, secondsSince } from '../flows/replay/replay.ts';
import { CONFIG_PATH } from '../model/config.ts';
import type { Replay, ReplayedCommit } from '../model/replay.ts';
import { ProvisoError } from '../util/errors.ts';
import { count } from '../util/words.ts';
import { actorOf, localClone, type LocalOptions } from './local.ts';
import { repositoryNameOf } from './repository-name.ts';

export interface ReplayOptions extends Pick<LocalOptions, 'repo' | 'config' | 'agent'> {
  head: string;
  last: string;
  format: 'text' | 'json' | 'html';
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
  // A fault in the options would otherwise be reported once for each commit.
  if (options.agent !== undefined) actorOf((await open(tip)).layout.config, options.agent);
  const replayed = await replaySteps(steps, {
    open,
    actorUnder: (config) => actorOf(config, options.agent),
    onChecked: (one, done) => showProgress(one, done, steps.length),
  });
  const isConfigChanged = replayed.commits.some(({ report }) => report?.facts.files.includes(CONFIG_PATH));
  const result: Replay = {
    version: 1,
    repository: await repositoryNameOf(options).catch(() => basename(resolve(options.repo))),
    seconds: secondsSince(started),
    notes: [
      steps.length < last && `This clone has only ${count(steps.length, 'commit')} with a parent.`,
      isConfigChanged &&
        options.config === undefined &&
        `Each commit was judged by the configuration of its time. To use today's, add \`--config ${CONFIG_PATH}\`.`,
    ].filter((note) => note !== false),
    ...replayed,
  };
  const print = { text: replayAsText, html: replayAsPage, json: () => JSON.stringify(result, null, 2) };
  process.stdout.write(`${print[options.format](result)}\n`);
}

/** On a terminal one line is rewritten, and erased at the end. A log gets a line for each commit. */
function showProgress(one: ReplayedCommit, done: number, total: number): void {
  const line = `[${done}/${total}] ${one.sha.slice(0, 9)} ${verdictWords(one)}, ${one.coverage} (${one.seconds} s)`;
  process.stderr.write(process.stderr.isTTY ? `\r\u001B[K${done < total ? line : ''}` : `${line}\n`);
}

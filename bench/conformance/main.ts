import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { Command } from 'commander';
import { DEFAULT_ANSWERS } from '../../lab/github/open-questions.ts';
import { messageOf } from '../../src/util/errors.ts';
import { wholeNumber } from '../options.ts';
import { askGitHub } from './experiments.ts';

const program: Command = new Command('npm run conformance --')
  .description("Asks GitHub what its documents leave open. GH_TOKEN holds an admin's token.")
  .requiredOption('--repository <owner/name>', 'a throw-away repository with "conformance" in its name')
  .requiredOption('--app-id <number>', 'an App made from app.yml, and installed there', wholeNumber)
  .requiredOption('--private-key <file>', "the App's key")
  .option('--api-url <url>', "GitHub's API", 'https://api.github.com')
  .option('--web-url <url>', "GitHub's pages", 'https://github.com')
  .option('--patience-seconds <number>', 'how long GitHub may take to show something', wholeNumber, 60)
  .parse();
const options = program.opts<
  Record<'repository' | 'privateKey' | 'apiUrl' | 'webUrl', string> &
    Record<'appId' | 'patienceSeconds', number>
>();
const adminToken = process.env.GH_TOKEN ?? program.error('GH_TOKEN is not set.');

async function ask(url: string, question: string): Promise<boolean> {
  const terminal = createInterface(process.stdin, process.stdout);
  const answer = await terminal.question(`Open ${url} where you are signed in to GitHub. ${question} (y/n) `);
  terminal.close();
  if (!/^[yn]/i.test(answer)) throw new Error('the answer was neither yes nor no');
  return /^y/i.test(answer);
}

const dir = mkdtempSync(join(tmpdir(), 'proviso-conformance-'));
try {
  const privateKey = readFileSync(options.privateKey, 'utf8');
  const { answers, failures } = await askGitHub({ ...options, privateKey, adminToken, dir, ask });
  const found = new Map(Object.entries(answers));
  console.table(
    Object.entries(DEFAULT_ANSWERS).map(([question, assumed]) => ({
      question,
      GitHub: found.get(question) ?? 'not settled',
      'stand-in': assumed,
    })),
  );
  if (failures.length > 0) throw new Error(failures.join('\n'));
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
} finally {
  rmSync(dir, { recursive: true });
}

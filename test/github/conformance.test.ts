import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { askGitHub } from '../../bench/conformance/experiments.ts';
import { DEFAULT_ANSWERS } from '../../lab/github/open-questions.ts';
import { startGitHub } from '../../lab/github/server.ts';
import { makeRepo } from '../support/repo.ts';
import { scratchFolder } from '../support/scratch.ts';

/** Sends the page's form as a browser does under its referrer policy. */
async function ask(url) {
  const page = await fetch(url);
  const [, action, value] = /action="(.*?)".*value="(.*?)"/s.exec(await page.text())!;
  const sent = await fetch(action, {
    method: 'POST',
    headers: { origin: page.headers.get('referrer-policy') === 'no-referrer' ? 'null' : url },
    body: new URLSearchParams({ manifest: value.replaceAll('&quot;', '"').replaceAll('&#39;', "'") }),
    redirect: 'manual',
  });
  return sent.status < 400;
}

async function standIn(repository) {
  const github = await startGitHub({
    dir: join(scratchFolder(), 'github'),
    repository,
    users: { admin: 'admin' },
  });
  onTestFinished(github.stop);
  await makeRepo({ 'README.md': 'A throw-away repository.\n' }).transfer('push', github.cloneUrl, 'main');
  const { api: apiUrl, app, userTokens } = github;
  const access = { apiUrl, webUrl: apiUrl, repository, appId: app.id, privateKey: app.privateKey, ask };
  const run = () =>
    askGitHub({ ...access, adminToken: userTokens.admin, dir: scratchFolder(), patienceSeconds: 1 });
  return { github, run };
}

test('the conformance run finds either answer to each open question, and can be repeated', async () => {
  const { github, run } = await standIn('acme/conformance');
  for (const isFlipped of [false, true]) {
    const answers = Object.fromEntries(
      Object.entries(DEFAULT_ANSWERS).map(([key, usual]) => [key, usual !== isFlipped]),
    );
    Object.assign(github.answers, answers);
    expect(await run()).toEqual({ answers, failures: [] });
    expect(github.admin.rulesets).toEqual([]);
  }
});

test('it leaves a repository with another name alone', async () => {
  const { github, run } = await standIn('acme/gitops');
  await expect(run()).rejects.toThrow('must contain "conformance"');
  expect(github.requests).toEqual([]);
});

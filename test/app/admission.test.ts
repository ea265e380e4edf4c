import { readFileSync } from 'node:fs';
import { Client } from 'pg';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { eventually } from '../support/github.ts';
import { application, deployment, yaml } from '../support/manifests.ts';
import { CONFIG } from '../support/review.ts';
import { newDatabase } from '../support/stores.ts';

let lab, sql;
beforeAll(async () => {
  const DATABASE_URL = await newDatabase();
  lab = await startAppWithoutCluster({ DATABASE_URL });
  sql = new Client(DATABASE_URL);
  await sql.connect();
});
afterEach(() => void vi.useRealTimers());
afterAll(() => Promise.all([lab?.stop(), sql?.end()]));

test('the same proposal, sent many times at once to two replicas, is one pull request', async () => {
  const replicas = [lab.app, await lab.startReplica()];
  const replies = await Promise.all(
    Array.from({ length: 12 }, (_, index) =>
      replicas[index % 2].propose(scalePayments(4), index % 3 === 0 ? `key ${index}` : undefined),
    ),
  );
  expect(new Set(replies.map(({ body }) => body.id))).toEqual(new Set([expect.any(String)]));
  expect(lab.person.branches()).toHaveLength(2);
});

test('a renderer is killed when its caller goes, and another caller of the same rendering is not failed', async () => {
  const spins = `${'{{ range until 100000 }}'.repeat(3)}${'{{ end }}'.repeat(3)}`;
  const files = {
    'argocd/slow.yaml': yaml(application('slow', { repoURL: lab.github.publicCloneUrl, path: 'slow' })),
    'slow/Chart.yaml': 'apiVersion: v2\nname: slow\nversion: 1.0.0\n',
    'slow/templates/web.yaml': deployment('slow', { namespace: 'demo' }) + spins,
  };
  await lab.person.push('main', (read) => ({
    ...files,
    [CONFIG]: read(CONFIG).replace('targets: [demo]', 'targets: [demo, slow]'),
  }));
  const renderers = () =>
    readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8')
      .split(' ')
      .filter((pid) => pid && readFileSync(`/proc/${pid}/comm`, 'utf8') === 'helm\n');
  const preview = () => {
    const caller = new AbortController();
    const changes = [{ action: 'k8s.scale', namespace: 'demo', name: 'slow', replicas: 3 }];
    const answer = fetch(`${lab.app.url}/v1/previews`, {
      method: 'POST',
      headers: { authorization: `Bearer ${lab.seed.agentToken}` },
      body: JSON.stringify({ repository: lab.github.repository, changes }),
      signal: caller.signal,
    }).catch(() => 'gone');
    return { answer, hangUp: () => caller.abort() };
  };

  const first = preview();
  const running = await eventually(async () => {
    expect(renderers()).toHaveLength(1);
    return renderers();
  });
  const second = preview();
  first.hangUp();
  await eventually(async () => expect(renderers().filter((one) => !running.includes(one))).toHaveLength(1));
  second.hangUp();
  await eventually(async () => expect(renderers()).toEqual([]));
  expect(await second.answer).toBe('gone');
});

test('calls with a wrong token, or while paused, are counted in a few entries', async () => {
  vi.setSystemTime(Math.ceil(Date.now() / 3_600_000) * 3_600_000 - 1000);
  const denials = async () =>
    (await sql.query('select entry from proviso.audit order by sequence')).rows
      .map(({ entry }) => JSON.parse(entry))
      .filter(({ type }) => type === 'denial')
      .map(({ repository, actor, details }) => [repository, actor, details.cause, details.count]);
  const wrong = (repository) =>
    lab.app.send('POST /v1/previews', { repository, ...scalePayments(3) }, { authorization: 'Bearer wrong' });
  for (let calls = 0; calls < 12; calls++) await wrong('acme/gitops');
  for (const name of ['acme/one', 'acme/two']) await wrong(name);
  await lab.person.push('main', (read) => ({ [CONFIG]: `${read(CONFIG)}paused: true\n` }));
  expect((await lab.app.preview(scalePayments(3))).status).toBe(403);
  const first = [
    ['acme/gitops', null, 'token', 1],
    ['acme/gitops', null, 'token', 10],
    ['', null, 'token', 1],
    ['acme/gitops', 'sre-agent', 'paused', 1],
  ];
  expect(await denials()).toEqual(first);

  vi.setSystemTime(Date.now() + 2000);
  await lab.startReplica();
  await eventually(async () =>
    expect(new Set((await denials()).slice(first.length))).toEqual(
      new Set([
        ['acme/gitops', null, 'token', 12],
        ['', null, 'token', 2],
      ]),
    ),
  );
});

import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../src/store/store.ts';
import { scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { CONFIG } from '../support/review.ts';

let lab;
beforeAll(async () => (lab = await startAppWithoutCluster()));
afterAll(() => lab?.stop());

const call = (tool, args) => lab.app.send(`POST /v1/tools/${tool}`, { repository: 'acme/gitops', ...args });
const edit = (path, from, to) =>
  lab.person.push('main', (read) => ({ [path]: read(path).replace(from, to) }));

test("undoing another target's commit shows nothing of that target", async () => {
  const commit = await edit('platform/coredns/deployment.yaml', 'v1.12.1', 'v1.12.2');
  for (const tool of ['preview_change', 'estimate_cost', 'propose_change']) {
    const { body } = await call(tool, { changes: [{ action: 'git.revert', commit }] });
    expect(body.report.verdict).toMatchObject({
      decision: 'refuse',
      reasons: [{ rule: 'protected-namespace' }],
    });
    expect(JSON.stringify(body)).not.toMatch(/coredns|v1\.12|kube-system/);
  }
});

test('a revert that conflicts names no file to an agent', async () => {
  const commit = await edit('platform/coredns/deployment.yaml', 'v1.12.2', 'v1.12.3');
  await edit('platform/coredns/deployment.yaml', 'v1.12.3', 'v1.12.4');
  const { body } = await call('preview_change', { changes: [{ action: 'git.revert', commit }] });
  expect(body.report.verdict.reasons).toMatchObject([
    { message: 'Later commits changed the same lines of 1 file.' },
  ]);
});

test('a report gives an agent values from Git only with `readValues`', async () => {
  await edit('apps/base/payment-service.yaml', 'value: 8s', 'value: canary-in-env');
  const payments = { namespace: 'demo', name: 'payment-service' };
  const setEnv = (value) => ({ action: 'k8s.set_env', ...payments, env: { GATEWAY_TIMEOUT: value } });
  const granted = await call('preview_change', { changes: [setEnv('9s')] });
  expect(JSON.stringify(granted.body)).toContain('canary-in-env');

  await edit(CONFIG, '    readValues: true\n', '');
  const proposed = await call('propose_change', { changes: [setEnv('9s')] });
  const replies = [
    proposed,
    await call('get_proposal', { id: proposed.body.id }),
    await call('preview_change', { changes: [setEnv(null)] }),
    await call('propose_change', {
      changes: [setEnv('9s'), { action: 'k8s.scale', ...payments, replicas: 60 }],
    }),
  ];
  expect(replies.map(({ status }) => status)).toEqual([201, 200, 200, 422]);
  for (const { body } of replies) {
    expect(JSON.stringify(body.report.facts.objects)).toContain('containers[pay].env');
    expect(JSON.stringify(body)).not.toContain('canary-in-env');
  }
});

test('the audit log has no token from an alert, and the log has the cause of each refusal', async () => {
  const token = ['npm', 'a1B2c3D4e5F6'.repeat(3)].join('_');
  const alert = {
    labels: { alertname: 'Leak' },
    annotations: { summary: `saw ${token} in a log` },
    startsAt: new Date().toISOString(),
  };
  expect((await lab.app.send('POST /v1/alerts?repository=acme/gitops', { alerts: [alert] })).status).toBe(
    200,
  );
  await call('propose_change', scalePayments(60));
  await edit(CONFIG, '    maxLevel', '    perHour: { L0: 1 }\n    maxLevel');
  expect((await call('list_targets', {})).status).toBe(429);
  expect(
    lab.logged
      .map((line) => JSON.parse(line))
      .filter(({ msg }) => msg === 'tool')
      .slice(-2),
  ).toMatchObject([{ refusal: 'max-affected-pods' }, { refusal: 'rate-limited' }]);
  await lab.app.stop();
  const store = await openStore(lab.app.settings, () => undefined);
  onTestFinished(() => store.close());
  const audited = JSON.stringify(await store.audit.pageAfter(0));
  expect(audited).toContain('saw [redacted] in a log');
});

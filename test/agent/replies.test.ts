import { afterAll, beforeAll, expect, test } from 'vitest';
import { startAppWithoutCluster } from '../support/app.ts';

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

test('no report gives an agent an env value', async () => {
  await edit('apps/base/payment-service.yaml', 'value: 8s', 'value: canary-in-env');
  const payments = { namespace: 'demo', name: 'payment-service' };
  const setEnv = (value) => ({ action: 'k8s.set_env', ...payments, env: { GATEWAY_TIMEOUT: value } });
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

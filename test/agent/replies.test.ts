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

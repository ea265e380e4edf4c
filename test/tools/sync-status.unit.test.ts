import { expect, test } from 'vitest';
import { reportedBy } from '../../src/tools/observe/sync-status.ts';

const [OLD, NEW] = ['a'.repeat(40), 'b'.repeat(40)];
const of = (kind, status, spec = {}) =>
  reportedBy({ apiVersion: 'any', kind, metadata: { generation: 2 }, spec, status });
const ready = (status, reason, observedGeneration = 2) => ({
  conditions: [{ type: 'Ready', status, reason, message: 'why', observedGeneration }],
});

test("Argo CD's failed sync names its cause, what differs, and the commit that still runs", () => {
  const status = {
    sync: { status: 'OutOfSync', revision: NEW },
    operationState: { phase: 'Failed', message: 'denied by a webhook', syncResult: { revision: NEW } },
    history: [{ revision: OLD }],
    resources: ['Synced', 'OutOfSync'].map((name) => ({
      kind: 'Service',
      namespace: 'shop',
      name,
      status: name,
    })),
  };
  expect(of('Application', status)).toMatchObject({
    state: 'failed',
    appliedRevision: OLD,
    outOfSync: [{ name: 'OutOfSync' }],
    problems: [{ message: 'denied by a webhook' }],
  });
  expect(of('Application', {}).state).toBe('unknown');
});

test.each([
  ['synced', ready('True', 'ReconciliationSucceeded'), {}],
  ['syncing', ready('True', 'ReconciliationSucceeded', 1), {}],
  ['syncing', ready('False', 'DependencyNotReady'), {}],
  ['failed', ready('False', 'BuildFailed'), {}],
  ['suspended', ready('True', 'ReconciliationSucceeded'), { suspend: true }],
  ['unknown', {}, {}],
])('a Kustomization is %s', (state, status, spec) => {
  expect(of('Kustomization', { ...status, lastAppliedRevision: `main@sha1:${OLD}` }, spec)).toMatchObject({
    state,
    appliedRevision: `main@sha1:${OLD}`,
  });
});

test('a HelmRelease whose upgrade failed gives the version that is deployed', () => {
  const history = [
    { chartVersion: '2.0.0', status: 'failed' },
    { chartVersion: '1.0.0', status: 'deployed' },
  ];
  expect(of('HelmRelease', { ...ready('False', 'UpgradeFailed'), history })).toMatchObject({
    state: 'failed',
    appliedRevision: '1.0.0',
    problems: [{ reason: 'UpgradeFailed' }],
  });
});

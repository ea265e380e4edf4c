import { expect, test } from 'vitest';
import { undoneWhen } from '../../src/footprint/undone-when.ts';

const workload = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'a' },
  spec: { replicas: 2 },
};

test.each([
  ['Application', { syncPolicy: { automated: { selfHeal: true } } }, 'within seconds'],
  ['Application', { syncPolicy: { automated: {} } }, 'at its next sync'],
  ['Application', {}, 'when someone next syncs'],
  ['Kustomization', { interval: '10m' }, 'within 10m'],
  ['Kustomization', { interval: '10m', suspend: true }, 'resumes it'],
  ['HelmRelease', { interval: '5m' }, 'at its next upgrade'],
  ['HelmRelease', { interval: '5m', driftDetection: { mode: 'enabled' } }, 'within 5m'],
])('%s with %j undoes a scale %s', (kind, spec, when) => {
  const target: any = { controller: { kind, name: 'demo', syncOptions: [], ignoreDifferences: [] } };
  const declared = { apiVersion: 'v1', kind, metadata: {}, spec };
  expect(undoneWhen(workload, ['spec', 'replicas'], target, declared)).toContain(when);
});

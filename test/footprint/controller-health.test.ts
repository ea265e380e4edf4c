import { expect, test } from 'vitest';
import { controllerHealth } from '../../src/footprint/controller-health.ts';

const [BEFORE, MERGED, AFTER] = ['01', '02', '03'].map((hour) => `2027-01-01T${hour}:00:00Z`);
const COMMIT = 'a'.repeat(40);

function stateOf(kind, status, reason, { more = [] as object[], changedAt = AFTER, ...rest }: any = {}) {
  const ready = {
    type: 'Ready',
    status,
    reason,
    message: 'why',
    observedGeneration: 2,
    lastTransitionTime: changedAt,
  };
  const live = {
    apiVersion: 'v1',
    kind,
    metadata: { generation: 2 },
    status: { conditions: [ready, ...more], ...rest },
  };
  return controllerHealth(live, 'Flux', { at: MERGED, isIn: async (revision) => revision === COMMIT });
}
const deployed = (lastDeployed) => ({ history: [{ lastDeployed }] });

test.each([
  ['True', 'UpgradeSucceeded', deployed(AFTER), 'healthy'],
  ['True', 'UpgradeSucceeded', deployed(BEFORE), 'not-applied'],
  ['True', 'InstallSucceeded', { changedAt: BEFORE }, 'not-applied'],
  ['Unknown', 'Progressing', {}, 'not-applied'],
  ['False', 'SourceNotReady', {}, 'not-applied'],
  ['False', 'ArtifactFailed', {}, 'not-applied'],
  ['False', 'DependencyNotReady', {}, 'not-applied'],
  ['False', 'AccessDenied', { more: [{ type: 'Stalled', status: 'True' }] }, 'failed'],
  ['False', 'UpgradeFailed', {}, 'failed'],
  ['False', 'UpgradeFailed', { changedAt: BEFORE }, 'not-applied'],
  ['False', 'RollbackSucceeded', {}, 'failed'],
  ['False', 'TestFailed', {}, 'failed'],
])('a HelmRelease that is Ready=%s for %s, with %j, is %s', async (status, reason, more, state) =>
  expect((await stateOf('HelmRelease', status, reason, more)).state).toBe(state),
);

test.each([
  ['ArtifactFailed', { state: 'not-applied', cause: 'Flux has not applied it: why' }],
  ['BuildFailed', { state: 'failed', cause: 'Flux could not apply it: why' }],
])('a Kustomization that has tried the merge and says %s', async (reason, expected) =>
  expect(
    await stateOf('Kustomization', 'False', reason, { lastAttemptedRevision: `main@sha1:${COMMIT}` }),
  ).toEqual(expected),
);

import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { AS_WITHDRAWAL, Budget, withReserve } from '../../src/github/budget.ts';
import { Metrics } from '../../src/telemetry/metrics.ts';
import { openStore } from '../../src/store/store.ts';
import { scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { passedProposal } from '../support/ci.ts';
import { newDatabase } from '../support/stores.ts';

let lab, store;
beforeAll(async () => {
  lab = await startAppWithoutCluster({ PROVISO_GITHUB_WRITES_PER_HOUR: '20' });
  store = await openStore({ ...lab.app.settings, databaseUrl: await newDatabase() }, () => undefined);
});
afterEach(() => void vi.useRealTimers());
afterAll(() => Promise.all([lab?.stop(), store?.close()]));

const LIMITS = { perHour: 20, perMinute: 0, spacingMilliseconds: 0 };
const [READ, OPEN, EDIT] = [
  { method: 'GET' },
  { method: 'POST', url: '/repos/{owner}/{repo}/pulls' },
  { method: 'PATCH' },
];
const WITHDRAW = { ...EDIT, request: AS_WITHDRAWAL };

/** Each call comes from a new replica, which knows only what the store does. Gives `sent`, or the seconds to wait. */
function call(installation, what, { limits = LIMITS, send = async () => ({ headers: {} }) }: any = {}) {
  return new Budget(store.githubBudgets, limits, new Metrics())
    .guard(installation)(what, send)
    .then(
      () => 'sent',
      (error) => error.retryAfterSeconds,
    );
}
const sentOf = async (count, make) =>
  (await Promise.all(Array.from({ length: count }, make))).filter((one) => one === 'sent').length;

test('replicas that write at once share one count, of which the last part goes to what is urgent', async () => {
  vi.setSystemTime(Date.now());
  expect(await sentOf(20, () => call(1, OPEN))).toBe(16);
  expect(await sentOf(5, () => call(1, EDIT))).toBe(1);
  expect(await sentOf(5, () => withReserve('first-check', () => call(1, EDIT)))).toBe(1);
  expect(await sentOf(1, () => withReserve('rollback', () => call(1, OPEN)))).toBe(1);
  expect(await sentOf(5, () => call(1, WITHDRAW))).toBe(1);
  expect([await call(1, WITHDRAW), await call(1, READ), await call(2, OPEN)]).toEqual([3600, 'sent', 'sent']);
  vi.setSystemTime(Date.now() + 3_600_000);
  expect(await call(1, OPEN)).toBe('sent');
});

test('writes that come together are spaced', async () => {
  const limits = { ...LIMITS, spacingMilliseconds: 100 };
  expect(await sentOf(3, () => call(3, EDIT, { limits }))).toBe(3);
  let writes;
  await store.githubBudgets.change(3, (ledger) => (writes = ledger.writes).length);
  expect(Math.min(writes[1] - writes[0], writes[2] - writes[1])).toBeGreaterThanOrEqual(100);
});

test("after a burst, the replicas' reads together keep to GitHub's points a minute", async () => {
  const [limits, start] = [{ ...LIMITS, perMinute: 80 }, Date.now()];
  expect(await sentOf(125, () => call(6, READ, { limits }))).toBe(125);
  expect(Date.now() - start).toBeGreaterThanOrEqual(((125 - 110) * 60_000) / 900);
});

test("what GitHub says of an installation's limits holds for every replica", async () => {
  vi.setSystemTime(Math.ceil(Date.now() / 1000) * 1000);
  const leaving = (remaining) => async () => ({
    headers: {
      'x-ratelimit-limit': '5000',
      'x-ratelimit-remaining': `${remaining}`,
      'x-ratelimit-reset': `${Date.now() / 1000 + 600}`,
    },
  });
  await call(4, READ, { send: leaving(999) });
  expect([await call(4, OPEN), await call(4, EDIT)]).toEqual([600, 'sent']);
  const budget = new Budget(store.githubBudgets, LIMITS, new Metrics());
  await budget.assertReadsToSpare(4);
  await call(4, READ, { send: leaving(499) });
  await expect(budget.assertReadsToSpare(4)).rejects.toMatchObject({ retryAfterSeconds: 600 });
  expect([await call(4, READ), await call(4, WITHDRAW)]).toEqual(['sent', 'sent']);
  await call(4, READ, { send: leaving(0) });
  expect([await call(4, READ), await call(4, WITHDRAW)]).toEqual([600, 600]);
  await call(5, EDIT, {
    send: () => Promise.reject({ status: 403, response: { headers: { 'retry-after': '90' } } }),
  });
  expect(await call(5, READ)).toBe(90);
});

test('with the budget short, an agent is told when to come back, and a stale pass is still taken back', async () => {
  const { app, person, github } = lab;
  await person.push('main', (read) => ({
    '.github/proviso.yml': `${read('.github/proviso.yml')}labels: false\n`,
  }));
  const { id, number } = await passedProposal(lab, app, scalePayments(3), 'first');
  expect((await app.propose(scalePayments(4))).status).toBe(201);
  const refused = await app.propose(scalePayments(5));
  expect([refused.status, Number(refused.headers.get('retry-after')) > 3000]).toEqual([503, true]);
  expect(person.branches()).toHaveLength(3);
  expect([
    (await app.propose(scalePayments(3), 'first')).body.id,
    (await app.preview(scalePayments(5))).status,
  ]).toEqual([id, 200]);

  // Each answer is a reaction and a comment, until only the part for withdrawals is left.
  for (let asked = 0; asked < 5; asked++)
    await person.call('POST /issues/2/comments', { body: '/proviso help' });
  const spent = () =>
    github.requests.filter(
      ({ method, actor, path }) => actor === 'app' && method !== 'GET' && path.startsWith('/repos'),
    ).length;
  await vi.waitFor(() => expect(spent()).toBe(17), 30_000);
  await person.call(`POST /issues/${number}/comments`, { body: '/proviso help' });
  await person.push('main', (read) => ({
    '.github/proviso.yml': `${read('.github/proviso.yml')}policy: {maxAffectedPods: 0}\n`,
  }));
  await vi.waitFor(
    async () => expect((await person.checks(number))[0].conclusion).not.toBe('success'),
    30_000,
  );
  expect(spent()).toBe(18);
});

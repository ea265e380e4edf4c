import nock from 'nock';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { jobOf, passingResult } from '../support/ci.ts';
import { eventually } from '../support/github.ts';

let lab, app, person;
beforeAll(async () => ({ app, person } = lab = await startAppWithoutCluster()));
afterEach(() => nock.cleanAll());
afterAll(() => lab?.stop());

const FAULTS = {
  'a 502': { status: 502 },
  'a 502 after taking effect': { status: 502, takesEffect: true },
  'a secondary rate limit': { status: 403, headers: { 'retry-after': '1' } },
  'a spent primary limit': {
    status: 429,
    headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1' },
  },
};

/** Fails the next such request. All others go through to the stand-in. */
function failOnce(method, path, { status, headers = {}, takesEffect = false }: any) {
  return nock(lab.github.api, { allowUnmocked: true })
    .intercept(path, method)
    .reply(async (request) => {
      if (takesEffect) {
        const kept = ['authorization', 'x-github-api-version'].map((name) => [
          name,
          request.headers.get(name) ?? '',
        ]);
        await fetch(request.url, { method, headers: Object.fromEntries(kept), body: await request.text() });
      }
      return [status, { message: 'Try later' }, headers];
    });
}

const WRITES = [
  ['POST', /\/pulls$/],
  ['POST', /\/comments$/],
  ['POST', /\/check-runs$/],
  ['POST', /\/dispatches$/],
  ['PATCH', /\/comments\/\d+$/],
  ['PATCH', /\/check-runs\/\d+$/],
] as const;

test.each(Object.keys(FAULTS))('%s on every write causes no duplicate', async (fault) => {
  const { runs } = lab.github.actions;
  const [pullsBefore, runsBefore] = [(await person.pulls()).length, runs.length];
  const faults = WRITES.map(([method, path]) => failOnce(method, path, FAULTS[fault]));

  const accepted = await app.propose(scalePayments(4), fault);
  expect([accepted.status, accepted.body.pullRequest]).toEqual([202, null]);
  await eventually(async () => {
    const reply = await jobOf(lab, app, runs[runsBefore]).post('result', passingResult(accepted.body.report));
    expect(reply.status).toBeLessThan(500);
    expect(faults.slice(0, 4).every((scope) => scope.isDone())).toBe(true);
  });
  const { number } = (await app.propose(scalePayments(4), fault)).body.pullRequest;
  await person.checkBecomes(number, 'success');

  expect(nock.pendingMocks()).toEqual([]);
  expect(await person.pulls()).toHaveLength(pullsBefore + 1);
  expect(await person.comments(number)).toMatchObject([{ body: expect.stringMatching(/^\*\*ALLOW/) }]);
  expect(await person.checks(number, 'all')).toHaveLength(1);
  expect(runs).toHaveLength(runsBefore + 1);
  await app.send(`DELETE /v1/proposals/${accepted.body.id}`);
  await eventually(() => expect(person.branches()).toEqual(['main']));
});

test('while GitHub is away the answer is 503, and nothing is accepted', async () => {
  const cold = await lab.startReplica();
  const branches = person.branches();
  failOnce('GET', /\/installation$/, FAULTS['a 502']);
  const reply = await cold.propose(scalePayments(4), 'away');
  expect([reply.status, reply.headers.has('retry-after')]).toEqual([503, true]);
  expect(person.branches()).toEqual(branches);
  expect((await cold.propose(scalePayments(4), 'away')).status).toBe(201);
});

import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { PROPOSALS } from '../../lab/proposals.ts';
import { startWorld } from '../../lab/world.ts';
import { agentOf, scalePayments } from '../support/app.ts';
import { proviso } from '../support/cli.ts';
import { rulesOf } from '../support/engine.ts';
import { asPerson, eventually } from '../support/github.ts';
import { workTree } from '../support/repo.ts';

// One world, and the tests follow one another through it.
let world, agent, person;
const opened = {};
beforeAll(async () => {
  world = await startWorld();
  agent = agentOf(world.app.url, world.agentToken);
  person = asPerson(world.github);
});
afterAll(() => world?.stop());

const pods = (replaced, added, removed) => ({ replaced, added, removed });
const CASES: [string, any][] = [
  [
    'rollBackPayments',
    {
      http: 201,
      rules: [],
      workload: {
        revision: { from: 25, to: 24 },
        replicas: { from: 2, to: 2 },
        pods: pods(2, 0, 0),
        minAvailable: 2,
      },
    },
  ],
  [
    'rollBackSingleton',
    { http: 201, rules: ['singleton'], workload: { revision: { from: 3, to: 2 }, pods: pods(1, 0, 0) } },
  ],
  [
    'rollBackUnknown',
    { http: 422, rules: ['facts-unavailable'], remedy: '`user-service` or `payment-service`' },
  ],
  ['rollBackProtected', { http: 422, rules: ['protected-namespace', 'out-of-scope'] }],
  [
    'scaleToFour',
    {
      http: 201,
      rules: [],
      workload: { replicas: { from: 2, to: 4 }, revision: { from: 25, to: 25 }, pods: pods(0, 2, 0) },
    },
  ],
  [
    'scaleToSixty',
    { http: 422, rules: ['max-affected-pods'], remedy: 'at most 7', workload: { pods: pods(0, 58, 0) } },
  ],
  [
    'scaleToZero',
    { http: 422, rules: ['scale-to-zero'], remedy: 'keep 2, or 3 to 7', workload: { pods: pods(0, 0, 2) } },
  ],
];

function expectReport(report, { rules, remedy = '', workload }) {
  expect(rulesOf(report)).toEqual(rules);
  expect(report.verdict.decision).toBe(rules.length > 0 ? 'refuse' : 'allow');
  expect(report.verdict.reasons[0]?.remedy ?? '').toContain(remedy);
  expect(report.facts.workloads).toMatchObject(workload ? [workload] : []);
}

const propose = (intent, ...flags) =>
  proviso(['propose', '-', '--format', 'json', ...flags], {
    cwd: world.seed.dir,
    stdin: JSON.stringify(intent),
    env: { KUBECONFIG: world.cluster.kubeconfigs.ci, PROVISO_TOKEN: world.agentToken },
  });

describe('through the command line', () => {
  test.each(CASES)('%s', async (name, expected) => {
    const result = await propose(PROPOSALS[name], '--agent', 'sre-agent');
    const report = result.json();
    expectReport(report, expected);
    expect(result.status).toBe(expected.rules.length > 0 ? 3 : 0);
    expect(report.verdict.provisional).toBe(false);
    expect(report.facts.objects.map(({ dryRun }) => dryRun)).toEqual(expected.workload ? ['passed'] : []);
    expect(workTree(world.seed.dir).git('branch', '--points-at', report.head, '--list', 'proviso/*')).toBe(
      report.branch ?? '',
    );
    expect(report.branch === null).toBe(expected.rules.length > 0);
  });

  test('a scale without a count is bad input', async () => {
    const result = await propose(PROPOSALS.scaleWithoutCount);
    expect(result.status).toBe(1);
    expect(result.json().error.message).toContain('`changes[0].replicas` is required');
  });

  test('a rollback to a numbered revision restores that one, and a pruned one names those kept', async () => {
    const to = (toRevision) => ({ changes: [{ ...PROPOSALS.rollBackPayments.changes[0], toRevision }] });
    expect((await propose(to(20), '--preview')).json().facts.workloads[0].revision).toEqual({
      from: 25,
      to: 20,
    });
    expect((await propose(to(25))).json().verdict.reasons).toMatchObject([{ rule: 'no-effect' }]);
    expect((await propose(to(2))).json().verdict.reasons).toMatchObject([
      { rule: 'facts-unavailable', remedy: expect.stringContaining('24, 23') },
    ]);
  });

  test('--server asks the app', async () => {
    const result = await propose(
      PROPOSALS.scaleToSixty,
      '--server',
      world.app.url,
      '--repository',
      'acme/gitops',
    );
    expect([result.status, ...rulesOf(result.json())]).toEqual([3, 'max-affected-pods']);
  });
});

describe('through HTTP', () => {
  test.each(CASES)('%s', async (name, expected) => {
    const { status, body } = await agent.propose(PROPOSALS[name]);
    expect(status).toBe(expected.http);
    expectReport(body.report, expected);
    if (status !== 201) return;
    expect(body.report.verdict.provisional).toBe(true);
    opened[name] = body.pullRequest.number;
    const final = await eventually(async () => {
      const { report } = (await agent.send(`GET /v1/proposals/${body.id}`)).body;
      expect(report.verdict.provisional).toBe(false);
      return report;
    });
    expectReport(final, expected);
    expect(final.facts.objects).toMatchObject([{ dryRun: 'passed' }]);
    expect(final.code).toBe(body.report.code);
    await person.checkBecomes(opened[name], expected.rules.length > 0 ? 'failure' : 'success');
  });

  test('a scale without a count is bad input', async () => {
    const { status, body } = await agent.propose(PROPOSALS.scaleWithoutCount);
    expect([status, body.detail]).toEqual([400, '`changes[0].replicas` is required']);
  });

  test('each accepted proposal took six writes to GitHub and one for its labels, and none of them merged or reviewed', async () => {
    const writes = () =>
      world.github.requests.filter(
        ({ actor, method, path }) =>
          actor === 'app' && method !== 'GET' && !path.includes('access_tokens') && !path.includes('.git/'),
      );
    await eventually(() => expect(writes()).toHaveLength(3 * 7));
    expect(
      world.github.requests.filter(
        ({ actor, method, path }) => actor === 'app' && method !== 'GET' && /merge|review|graphql/.test(path),
      ),
    ).toEqual([]);
    expect(await person.pulls()).toHaveLength(3);
  });
});

test('the audit log shows no write by Proviso that was not a dry-run, and a real one is denied', async () => {
  const { usernames, kubeconfigs } = world.cluster;
  const ours = world.cluster.auditEvents().filter(({ userAgent }) => userAgent === 'proviso');
  const writes = ours.filter(({ verb }) => !['get', 'list'].includes(verb));
  expect(writes.length).toBeGreaterThan(5);
  expect(writes.filter(({ requestURI }) => !requestURI.includes('dryRun=All'))).toEqual([]);
  expect(new Set(writes.map(({ user }) => user.username))).toEqual(new Set([usernames.ci]));
  expect(ours.some(({ user }) => user.username === usernames.app)).toBe(true);
  const patch = ['-n', 'demo', 'patch', 'deployment', 'payment-service', '-p', '{"spec":{"replicas":9}}'];
  await expect(world.cluster.kubectl(['--kubeconfig', kubeconfigs.ci, ...patch])).rejects.toThrow(/denied/);
});

test('`proviso audit` reads the embedded store while the app has it open', async () => {
  const env = { PROVISO_DATA_DIR: `${world.dir}/app/data` };
  expect((await proviso(['audit', '--verify'], { env })).stdout).toMatch(/^The chain holds: \d+ records/);
});

const live = async () =>
  JSON.parse(
    await world.cluster.kubectl(['-n', 'demo', 'get', 'deployment', 'payment-service', '-o', 'json']),
  );

test('a refused rollback cannot be merged', async () => {
  expect((await person.call(`PUT /pulls/${opened['rollBackSingleton']}/merge`, {})).status).toBe(405);
});

test('a person merges the rollback, and Argo CD makes it revision 26', async () => {
  const number = opened['rollBackPayments'];
  expect(await person.comments(number)).toHaveLength(1);
  expect(await person.card(number)).toMatch(
    /^\*\*ALLOW\*\* · L2 · Roll back `demo\/payment-service`<br>`\S+` → `\S+`, which ran.* Replaces \*\*2 pods\*\*/,
  );
  const { body: files } = await person.call(`GET /pulls/${number}/files`);
  expect(files).toMatchObject([{ filename: 'apps/demo/kustomization.yaml', additions: 1, deletions: 1 }]);

  expect((await person.call(`PUT /pulls/${number}/merge`, {})).status).toBe(200);
  await eventually(async () => {
    const { metadata, spec, status } = await live();
    expect(spec.template.spec.containers[0].image).toMatch(/pay:1\.8\.3$/);
    expect(metadata.annotations['deployment.kubernetes.io/revision']).toBe('26');
    expect(status).toMatchObject({ replicas: 2, updatedReplicas: 2, availableReplicas: 2 });
  });
});

test('the other open proposal for that target is measured again, and then merges too', async () => {
  const number = opened['scaleToFour'];
  await eventually(async () => expect(await person.checks(number, 'all')).toHaveLength(2));
  await person.checkBecomes(number, 'success');
  expect((await person.call(`PUT /pulls/${number}/merge`, {})).status).toBe(200);
  await eventually(async () => expect((await live()).status.availableReplicas).toBe(4));
});

test('re-running the check measures the cluster as it is now', async () => {
  const { number } = (await agent.propose(scalePayments(5))).body.pullRequest;
  const passed = await person.checkBecomes(number, 'success');
  await world.cluster.kubectl(['-n', 'demo', 'scale', 'deployment', 'payment-service', '--replicas=15']);
  await person.call(`POST /check-runs/${passed.id}/rerequest`);
  await person.checkBecomes(number, 'failure');
  await eventually(async () => expect(await person.card(number)).toContain('Removes **10 pods** (15 → 5)'));
  await world.cluster.kubectl(['-n', 'demo', 'scale', 'deployment', 'payment-service', '--replicas=4']);
});

test('with the cluster stopped, nothing is allowed', async () => {
  const { number } = (await agent.propose(scalePayments(6))).body.pullRequest;
  const passed = await person.checkBecomes(number, 'success');
  await world.cluster.stopApiServer();

  for (const intent of [scalePayments(3), PROPOSALS.rollBackPayments]) {
    const [cli, http] = [await propose(intent), await agent.propose(intent)];
    expect([cli.status, http.status]).toEqual([3, 422]);
    expect([rulesOf(cli.json()), rulesOf(http.body.report)]).toEqual([
      ['facts-unavailable'],
      ['facts-unavailable'],
    ]);
  }
  await person.call(`POST /check-runs/${passed.id}/rerequest`);
  await eventually(async () =>
    expect(await person.card(number)).toMatch(/^\*\*REFUSE[^]*did not answer[^]*CI run/),
  );
  await person.checkBecomes(number, 'failure');
});

import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { writeKubeconfig } from '../../lab/kubernetes/kubeconfig.ts';
import { runCommand } from '../../lab/process/command.ts';
import { patchRequest, writeOnce } from '../../src/cluster/act.ts';
import { endpointFor } from '../../src/cluster/kubeconfig.ts';
import { projectPath } from '../../src/paths.ts';
import { eventually } from '../support/github.ts';
import { startReview } from '../support/review.ts';
import { runnerHere } from '../support/runner.ts';

const ACTOR = 'system:serviceaccount:proviso:proviso-act';
const ROUTED = 'actions: {restart: approved_api, scale: approved_api}\npolicy: {maxAffectedPods: 50}\n';

let lab, cluster, runner, actKubeconfig, inPlaceOfAct;

beforeAll(async () => {
  lab = await startReview();
  const { dir, github, app } = lab.world;
  ({ cluster } = lab.world);
  const env = { KUBECONFIG: cluster.kubeconfigs.admin };
  await runCommand(projectPath('deploy/rbac/install-act'), ['demo'], { dir, env });
  const token = (await cluster.kubectl(['-n', 'proviso', 'create', 'token', 'proviso-act'])).trim();
  actKubeconfig = writeKubeconfig(dir, 'proviso-act', { ...cluster.api.credentials, token });
  runner = runnerHere({
    dir: `${dir}/acts`,
    github,
    server: app.url,
    kubeconfig: cluster.kubeconfigs.ci,
    actKubeconfig,
  });
  github.actions.setRunner((run) =>
    run.inputs.kind === 'act' && inPlaceOfAct ? inPlaceOfAct(run) : runner.runCi(run),
  );
}, 300_000);
afterEach(() => void (inPlaceOfAct = undefined));
afterAll(() => runner?.stop().finally(() => lab.stop()));

const call = (tool, args) => lab.agent.send(`POST /v1/tools/${tool}`, { repository: 'acme/gitops', ...args });
const request = (more = {}) =>
  call('request_action', { action: 'restart', namespace: 'demo', name: 'payment-service', ...more });
const writes = () =>
  cluster
    .auditEvents()
    .filter(({ user, requestURI }) => user.username === ACTOR && requestURI.includes('fieldManager=proviso'))
    .length;
const actRuns = () => lab.github.actions.runs.filter(({ inputs }) => inputs.kind === 'act').length;
const live = async () =>
  JSON.parse(await cluster.kubectl(['-n', 'demo', 'get', 'deployment', 'payment-service', '-o', 'json']));

async function ticket(more?) {
  const { status, body } = await request(more);
  expect([status, body.status, body.detail]).toEqual([201, 'pending_approval', undefined]);
  const read = async () => (await call('get_proposal', { id: body.id })).body.ticket;
  const issue = lab.pullRequest(await eventually(async () => (await read()).issue.number), body.id);
  await issue.shows(/^\*\*NEEDS APPROVAL/);
  return {
    ...issue,
    approve: async () => issue.say('approver', `/proviso approve ${await issue.code()}`),
    async ends(state) {
      await eventually(async () => expect((await read()).state).not.toMatch(/pending_approval|running/));
      const ended = await read();
      expect(ended).toMatchObject({ state, detail: expect.any(String) });
      await issue.shows(new RegExp(`^\\*\\*${state.slice(0, 4)}`, 'i'));
      await lab.github.webhooks.settled();
      return ended.detail;
    },
  };
}

test('by default an action is a pull request', async () => {
  const { body } = await request();
  expect(body).toMatchObject({ status: 'pull_request', pullRequest: { number: 1 } });
  await call('withdraw_proposal', { id: body.id });
  await lab.configure(ROUTED);
});

test('a request outside the scope or the policy says no', async () => {
  const rules: string[] = [];
  for (const more of [
    { namespace: 'kube-system', name: 'coredns' },
    { namespace: 'other' },
    { action: 'scale', replicas: 0 },
    { action: 'scale', replicas: 2 },
  ])
    rules.push((await request(more)).body.rule);
  expect(rules).toEqual(['protected-namespace', 'out-of-scope', 'scale-to-zero', 'no-effect']);
  expect((await request({ action: 'scale' })).status).toBe(400);
  expect((await lab.person.call('GET /issues?state=all')).body).toEqual([]);
});

test('an approved restart runs once, however often it is approved or its webhooks repeat', async () => {
  const issue = await ticket();
  expect(await issue.card()).toMatch(/Replaces \*\*2 pods\*\*[^]*no sync undoes this[^]*passed/);
  expect(await issue.card()).not.toMatch(/On merge|proviso revert|by a review/);
  expect((await request()).body.id).toBe(issue.id);
  const command = `/proviso approve ${await issue.code()}`;
  expect(await issue.ask('reader', command)).toContain('write access');
  expect(await issue.ask('approver', '/proviso approve 00000000')).toContain('not the code');
  expect([writes(), actRuns()]).toEqual([0, 0]);

  lab.github.webhooks.hold();
  for (const login of ['approver', 'approver', 'second-approver']) await issue.say(login, command);
  await lab.github.webhooks.release((all) => [...all, ...all.toReversed()]);
  await issue.ends('done');
  expect(await issue.ask('approver', command)).toContain('done');
  expect([writes(), actRuns()]).toEqual([1, 1]);
  expect((await live()).spec.template.metadata.annotations).toHaveProperty([
    'kubectl.kubernetes.io/restartedAt',
  ]);
  expect(await lab.audit()).toMatch(/requested: Restart[^]*by command[^]*ticket consumed[^]*done: /);
});

test('one that has outgrown its approval is stopped', async () => {
  await lab.scaleLive(2);
  const issue = await ticket();
  await lab.scaleLive(4);
  await issue.approve();
  expect(await issue.ends('stopped')).toContain('it was 2 pods, and is now 4');
  expect(writes()).toBe(1);
});

test('a scale starts from the live count, and its card says when it will be undone', async () => {
  const issue = await ticket({ action: 'scale', replicas: 3 });
  expect(await issue.card()).toMatch(/Removes \*\*1 pod[^]*back to Git.s 2 at its next sync/);
  await issue.approve();
  await issue.ends('done');
  expect([(await live()).spec.replicas, writes()]).toEqual([3, 2]);
});

test('a job that dies after consuming its ticket is an unknown outcome, and is not retried', async () => {
  const [issue, before, answers] = [await ticket(), actRuns(), [] as number[]];
  const { facts } = (await call('get_proposal', { id: issue.id })).body.report;
  inPlaceOfAct = async (run) => {
    const { url } = lab.world.app;
    const headers = { authorization: `Bearer ${await lab.github.actions.oidcToken(run, url)}` };
    const consume = async () =>
      (await lab.agent.send(`POST /v1/jobs/${run.inputs.id}/ticket`, facts, headers)).status;
    await eventually(async () => expect(await consume()).toBe(200));
    answers.push(await consume());
    return { ok: false, log: 'The runner was lost.' };
  };
  await issue.approve();
  expect(await issue.ends('unknown')).toContain('may have acted');
  expect(await issue.ask('approver', `/proviso approve ${await issue.code()}`)).toContain('unknown');
  expect([answers, actRuns() - before, writes()]).toEqual([[409], 1, 2]);
});

test('a rejected or expired ticket never runs', async () => {
  const [rejected, before] = [await ticket({ action: 'scale', replicas: 5 }), actRuns()];
  await rejected.say('approver', '/proviso reject not now');
  expect(await rejected.ends('refused')).toContain('not now');
  const again = await ticket({ action: 'scale', replicas: 5 });
  await again.shows(`It repeats #${rejected.number}, which \`approver\` rejected: \`not now\``);
  await call('withdraw_proposal', { id: again.id });

  await lab.configure(ROUTED.replace('{', '{ticketTtl: 1s, '));
  const { body } = await request();
  const issue = lab.pullRequest(body.ticket.issue.number);
  await issue.shows(/^\*\*EXPIRED/);
  expect(await issue.ask('approver', `/proviso approve ${await issue.code()}`)).toContain('expired');
  expect([actRuns() - before, writes()]).toEqual([0, 2]);
});

test('a job that starts after its ticket has expired does not act', async () => {
  await lab.configure(ROUTED.replace('{', '{ticketTtl: 25s, '));
  const issue = await ticket();
  const { expiresAt } = (await call('get_proposal', { id: issue.id })).body.ticket;
  inPlaceOfAct = (run) => sleep(Date.parse(expiresAt) - Date.now()).then(() => runner.runCi(run));
  await issue.approve();
  expect(await issue.ends('stopped')).toContain('the ticket expired');
  expect(writes()).toBe(2);
});

test('the act identity can restart and scale in its namespaces, and do nothing else', async () => {
  const template = {
    metadata: { labels: { app: 'x' } },
    spec: { containers: [{ name: 'x', image: 'x:1' }] },
  };
  for (const kind of ['DaemonSet', 'StatefulSet']) {
    const spec = { selector: { matchLabels: { app: 'x' } }, template };
    await cluster.kubectl(
      ['-n', 'demo', 'create', '-f', '-'],
      JSON.stringify({ apiVersion: 'apps/v1', kind, metadata: { name: 'x' }, spec }),
    );
  }
  const endpoint = await endpointFor({ files: actKubeconfig }, null);
  const write = (path, body) => writeOnce(endpoint, patchRequest(`/apis/apps/v1/namespaces/${path}`, body));
  const annotate = (key) => ({ spec: { template: { metadata: { annotations: { [key]: 'now' } } } } });
  const restart = annotate('kubectl.kubernetes.io/restartedAt');
  for (const path of ['demo/deployments/user-service', 'demo/daemonsets/x', 'demo/statefulsets/x']) {
    expect(await write(path, restart)).toBeNull();
    for (const other of [
      annotate('other'),
      { spec: { template: { spec: { containers: [{ name: 'x', image: 'x:2' }] } } } },
      { spec: { minReadySeconds: 9 } },
      { metadata: { labels: { more: 'x' } } },
      { metadata: { annotations: { more: 'x' } } },
    ])
      expect(await write(path, other)).toContain('may only restart and scale');
  }
  expect(await write('demo/statefulsets/x', { spec: { replicas: 2 } })).toBeNull();
  expect(
    await write('demo/statefulsets/x', { spec: { replicas: 3 }, metadata: { resourceVersion: '1' } }),
  ).toContain('changed between');
  expect(await write('kube-system/deployments/coredns', restart)).toContain('cannot patch');
});

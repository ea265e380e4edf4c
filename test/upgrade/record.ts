// Writes the fixtures of upgrade.test.ts by running the first release against the GitHub stand-in, on each store.
//   node test/upgrade/record.ts [BUILT_CHECKOUT]
// Without an argument it builds the release from this clone's history. Git, Kustomize and PostgreSQL must be on PATH.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { constants, gzipSync, zstdCompressSync } from 'node:zlib';
import { create } from 'tar';
import { startApp } from '../../lab/app.ts';
import { startGitHub } from '../../lab/github/server.ts';
import { startPostgres } from '../../lab/postgres.ts';
import { runCommand } from '../../lab/process/command.ts';
import { assemble, ownTempFolder } from '../../lab/process/parts.ts';
import { readSettings } from '../../src/cli/serve/settings.ts';
import { projectPath } from '../../src/paths.ts';
import { agentOf } from '../support/app.ts';
import { nextJob, passingResult } from '../support/ci.ts';
import { asPerson, eventually } from '../support/github.ts';
import { deploymentYaml } from '../support/shop.ts';
import { AGENT_TOKEN, fixturePath, folderPath, GITHUB, STORES } from './fixture.ts';

const RELEASE = '2f4a82e';

const service = (name) =>
  `apiVersion: v1\nkind: Service\nmetadata: { name: ${name}, namespace: shop }\nspec: { selector: { app: ${name} }, ports: [{ port: 80 }] }\n`;
const FILES = {
  ...Object.fromEntries(
    ['web', 'cart', 'mail', 'stock', 'search'].flatMap((name) => [
      [`shop/${name}.yaml`, deploymentYaml('shop', name)],
      [`shop/${name}-service.yaml`, service(name)],
    ]),
  ),
  'infra/main.tf': 'resource "terraform_data" "queue" {}\n',
  '.github/proviso.yml': `targets: [{ name: shop, path: shop }]
workspaces: [{ name: infra, path: infra }]
actions: { restart: approved_api }
agents:
  - name: sre-agent
    tokenSha256: '${createHash('sha256').update(AGENT_TOKEN).digest('hex')}'
    targets: [shop]
    namespaces: [shop]
    workspaces: [infra]
    maxLevel: L3
    proposalsPerHour: 100
`,
};
const scale = (name, replicas) => ({ changes: [{ action: 'k8s.scale', namespace: 'shop', name, replicas }] });
const reroute = (name) => ({
  changes: [
    {
      action: 'k8s.patch',
      namespace: 'shop',
      kind: 'Service',
      name,
      patch: { spec: { ports: [{ port: 80, targetPort: 9000 }] } },
    },
  ],
});

async function buildRelease(dir) {
  await runCommand('git', ['clone', '--quiet', projectPath('.'), dir], { dir: dirname(dir) });
  await runCommand('git', ['checkout', '--quiet', RELEASE], { dir });
  await runCommand('npm', ['ci'], { dir, env: process.env });
  return dir;
}

async function seed(github, dir, release) {
  const workflow = await runCommand('git', ['show', 'HEAD:deploy/workflow/proviso.yml'], { dir: release });
  for (const [path, text] of Object.entries({ ...FILES, '.github/workflows/proviso.yml': workflow })) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  const author = ['-c', 'user.name=Acme', '-c', 'user.email=acme@example.com'];
  for (const args of [
    ['init', '-b', 'main'],
    ['add', '.'],
    [...author, 'commit', '-m', 'Describe the shop'],
    ['push', github.cloneUrl, 'main'],
  ])
    await runCommand('git', args, { dir });
}

/** Leaves one piece of work in each state. Returns their ids and numbers, and what their CI jobs have yet to report. */
async function play(github, url) {
  const person = asPerson(github);
  const app = { ...agentOf(url, AGENT_TOKEN), settings: { publicUrl: url } };
  const started = (cause) => nextJob({ github }, app, cause);
  const tool = (name, input) =>
    app.send(`POST /v1/tools/${name}`, { repository: GITHUB.repository, ...input });
  const work: any = {};

  async function open(name, cause) {
    const job = await started(cause);
    const { id, report } = job.result.body;
    const { pullRequest, ticket } = (await app.send(`GET /v1/proposals/${id}`)).body;
    const result = passingResult({ ...job.claim.subject, facts: report.facts });
    work[name] = { id, number: (pullRequest ?? ticket.issue).number, run: job.run.id, result };
    return job;
  }
  async function measured(name, intent, conclusion) {
    await (await open(name, () => app.propose(intent))).post('result', work[name].result);
    await person.checkBecomes(work[name].number, conclusion);
    work[name].code = await finalCode(name);
  }
  const finalCode = (name) =>
    eventually(async () => /code `(\w+)`.*\[CI run/.exec(await person.card(work[name].number))![1]);
  async function decided(name, body) {
    const { number, result } = work[name];
    await (
      await started(() => person.call(`POST /issues/${number}/comments`, { body }))
    ).post('result', result);
    await person.checkBecomes(number, 'success');
  }

  await measured('merged', scale('search', 3), 'success');
  work.merged.run = (await started(() => person.call(`PUT /pulls/${work.merged.number}/merge`, {}))).run.id;
  await measured('approved', reroute('web'), 'action_required');
  await decided('approved', `/proviso approve ${work.approved.code}`);
  await measured('overridden', { ...scale('cart', 1), escalate: true }, 'failure');
  await decided('overridden', `/proviso override ${work.overridden.code} It is idle tonight.`);
  await measured('waiting', reroute('mail'), 'action_required');
  await measured('withdrawn', scale('mail', 3), 'success');
  await open('measuring', () => app.propose(scale('stock', 3)));
  const restart = { action: 'restart', namespace: 'shop', name: 'web' };
  await (await open('ticket', () => tool('request_action', restart))).post('result', work.ticket.result);
  work.ticket.code = await finalCode('ticket');
  const group = await started(() => github.enqueue(work.approved.number));
  work.group = {
    head: group.result,
    run: group.run.id,
    result: { ...work.approved.result, base: group.claim.subject.base, head: group.result },
  };
  const plan = await started(() => tool('terraform_plan', { workspace: 'infra', waitSeconds: 0 }));
  work.plan = { id: plan.result.body.id, run: plan.run.id };
  return work;
}

async function dumpOf(url, dir) {
  const options = ['--inserts', '--no-owner', '--no-privileges', '--exclude-table-data=pgboss.instance'];
  // Lines that begin with a backslash are for psql alone.
  return (await runCommand('pg_dump', [...options, url], { dir })).replaceAll(/^\\\w+.*\n/gm, '');
}

/** PostgreSQL keeps three nearly equal databases, which only a long window finds. */
async function archiveOf(dataDir) {
  const params = { [constants.ZSTD_c_compressionLevel]: 19, [constants.ZSTD_c_windowLog]: 26 };
  const file = join(dataDir, 'store.tar');
  await create({ cwd: dataDir, file, portable: true, noMtime: true }, ['store']);
  return zstdCompressSync(readFileSync(file), { params });
}

async function record(own, release, where) {
  const dir = ownTempFolder(own, 'proviso-record-');
  const dataDir = join(dir, 'data');
  const databaseUrl = where === 'PostgreSQL' ? own(await startPostgres()).url : undefined;
  const github = own(await startGitHub({ dir: join(dir, 'github'), ...GITHUB }));
  // The release finds a merge group only in the activity API.
  github.answers.listsQueueBranches = true;
  await seed(github, join(dir, 'seed'), release);
  const env = { DATABASE_URL: databaseUrl, PROVISO_DATA_DIR: dataDir };
  const app = own(await startApp(dir, github, env, join(release, 'bin/proviso')));
  const work = await play(github, app.url);
  await github.webhooks.settled();
  await app.stop();

  // The release's own store takes a withdrawal and queues it, as if the process had stopped just then.
  const { openStore } = await import(join(release, 'src/store/store.ts'));
  const store = await openStore({ databaseUrl, dataDir }, console.error);
  await store.pullRequests.update(work.withdrawn.id, { withdrawn: true });
  await store.queue.now(work.withdrawn.id);
  await store.close();

  const { signingKey } = readSettings({
    APP_ID: '1',
    PRIVATE_KEY: github.app.privateKey,
    WEBHOOK_SECRET: github.app.webhookSecret,
    PROVISO_PUBLIC_URL: app.url,
  });
  const fixture = {
    recordedAt: new Date().toISOString(),
    signingKey: signingKey.toString('hex'),
    work,
    github: await github.snapshot(),
    sql: databaseUrl && (await dumpOf(databaseUrl, dir)),
  };
  writeFileSync(fixturePath(where), gzipSync(JSON.stringify(fixture), { level: 9 }));
  if (!databaseUrl) writeFileSync(folderPath, await archiveOf(dataDir));
}

const world = await assemble(async (own) => {
  const release =
    process.argv[2] ?? (await buildRelease(join(ownTempFolder(own, 'proviso-release-'), 'clone')));
  for (const where of STORES) await record(own, release, where);
  return {};
});
await world.stop();

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, zstdDecompressSync } from 'node:zlib';
import { extract } from 'tar';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { appEnvironment } from '../../lab/app.ts';
import { startGitHub } from '../../lab/github/server.ts';
import { assemble, ownTempFolder } from '../../lab/process/parts.ts';
import { freePort } from '../../lab/process/service.ts';
import { readSettings } from '../../src/cli/serve/settings.ts';
import { startServer } from '../../src/handlers/server.ts';
import { openPostgres } from '../../src/store/database.ts';
import { openEmbedded } from '../../src/store/embedded.ts';
import { openStore } from '../../src/store/store.ts';
import { createLog } from '../../src/telemetry/log.ts';
import { agentOf } from '../support/app.ts';
import { jobOf, nextJob } from '../support/ci.ts';
import { proviso } from '../support/cli.ts';
import { eventually } from '../support/github.ts';
import { reviewIn } from '../support/review.ts';
import { newDatabase } from '../support/stores.ts';
import { AGENT_TOKEN, fixturePath, folderPath, GITHUB, STORES } from './fixture.ts';

const recordingOf = (where) => JSON.parse(gunzipSync(readFileSync(fixturePath(where))).toString());

/** Tickets and facts expire, so the test runs at the time of the recording. */
function setClock(start) {
  const offset = start - performance.now();
  vi.useFakeTimers({ toFake: ['Date'], now: start });
  const ticking = setInterval(() => vi.setSystemTime(offset + performance.now()), 5);
  return {
    async stop() {
      clearInterval(ticking);
      vi.useRealTimers();
    },
  };
}

/** Today's app on the GitHub that the release left, a second later. `where` has the release's store, or none does. */
function upgrade(release, where: 'embedded' | 'PostgreSQL' | 'lost') {
  return assemble(async (own) => {
    own(setClock(Date.parse(release.recordedAt) + 1000));
    const dir = ownTempFolder(own, 'proviso-upgrade-');
    const github = own(await startGitHub({ dir: join(dir, 'github'), ...GITHUB }));
    await github.restore(release.github);
    const databaseUrl = where === 'embedded' ? undefined : await newDatabase();
    const env = { PROVISO_DATA_DIR: join(dir, 'data'), DATABASE_URL: databaseUrl };
    const settings = {
      ...readSettings({ ...appEnvironment(github, await freePort()), ...env }),
      signingKey: Buffer.from(release.signingKey, 'hex'),
    };
    const url = settings.publicUrl;
    const before = where === 'lost' ? undefined : await loadStore(settings, release.sql);
    own(await startServer(settings, createLog('warn')));
    github.setWebhookUrl(`${url}/api/github/webhooks`);
    const app = { ...agentOf(url, AGENT_TOKEN), settings };
    return {
      ...reviewIn({ github, seed: undefined, agent: app, dataDir: settings.dataDir }),
      app,
      env,
      before,
    };
  });
}

/** Returns the audit log as the release wrote it, and how many of its jobs are still queued after the migration. */
async function loadStore(settings, dump) {
  const { databaseUrl, dataDir } = settings;
  if (!databaseUrl) {
    const file = join(dataDir, 'store.tar');
    mkdirSync(dataDir);
    writeFileSync(file, zstdDecompressSync(readFileSync(folderPath)));
    await extract({ cwd: dataDir, file });
  }
  const database = await (databaseUrl ? openPostgres(databaseUrl, () => {}) : openEmbedded(dataDir));
  if (databaseUrl) await database.query(`drop schema if exists proviso, pgboss cascade; ${dump}`);
  const audit = await database.query('select hash from proviso.audit order by sequence');
  await database.close();
  const store = await openStore(settings, () => {});
  const { depth } = await store.queue.backlog();
  await store.close();
  return { audit, queued: depth };
}

describe.each(STORES)("the first release's store, %s", (where) => {
  const release = recordingOf(where);
  const { work } = release;
  let lab;
  beforeAll(async () => (lab = await upgrade(release, where)));
  afterAll(() => lab?.stop());

  const pull = (name) => lab.pullRequest(work[name].number, work[name].id);
  const proposal = async (name) => (await lab.app.send(`GET /v1/proposals/${work[name].id}`)).body;
  const runningJob = (name) =>
    jobOf(
      lab,
      lab.app,
      lab.github.actions.runs.find(({ id }) => id === work[name].run),
    );
  async function measuredAgain(name, cause) {
    const job = await nextJob(lab, lab.app, cause);
    expect((await job.post('result', work[name].result)).status).toBe(200);
    await eventually(async () => expect(await pull(name).card()).toContain(`/runs/${job.run.id})`));
  }

  test('a queued job is run', async () => {
    expect(lab.before.queued).toBeGreaterThan(0);
    await eventually(async () => expect((await pull('withdrawn').remote()).state).toBe('closed'));
  });

  test.each([
    ['approved', 'Approved by `approver`.'],
    ['overridden', '`approver` overrode `singleton`: It is idle tonight.'],
  ])('what was %s passes still, and after a new measurement', async (name, line) => {
    const runs = lab.github.actions.runs.length;
    await pull(name).ask('approver', '/proviso explain');
    await pull(name).becomes('success');
    expect(lab.github.actions.runs).toHaveLength(runs);
    await measuredAgain(name, () => pull(name).say('approver', '/proviso recheck'));
    await pull(name).becomes('success');
    expect(await pull(name).cards()).toMatchObject([{ body: expect.stringContaining(line) }]);
    expect((await proposal(name)).report.review.void).toEqual([]);
  });

  test("a review counts for the release's card", async () => {
    await pull('waiting').review('approver');
    await pull('waiting').becomes('success');
    expect(await pull('waiting').cards()).toHaveLength(1);
  });

  test("CI runs that the release started claim their jobs, and report in the release's format", async () => {
    expect((await runningJob('measuring').post('claim')).body.subject).toMatchObject({
      kind: 'check',
      head: work.measuring.result.head,
    });
    await runningJob('measuring').post('result', work.measuring.result);
    await pull('measuring').becomes('success');

    await runningJob('group').post('result', work.group.result);
    await eventually(async () =>
      expect(
        (await lab.person.call(`GET /commits/${work.group.head}/check-runs`)).body.check_runs,
      ).toMatchObject([{ conclusion: 'success' }]),
    );

    expect((await runningJob('plan').post('claim')).body.subject).toMatchObject({
      checkJob: '',
      trial: { vars: {} },
    });
    await runningJob('plan').post('result', { outcome: 'failed', reason: 'no runner' });
    const asked = { repository: GITHUB.repository, workspace: 'infra', id: work.plan.id };
    expect((await lab.app.send('POST /v1/tools/terraform_plan', asked)).body.summary).toContain('no runner');
  });

  test('a ticket is approved with its old code, and used once', async () => {
    const act = await nextJob(lab, lab.app, () =>
      pull('ticket').say('approver', `/proviso approve ${work.ticket.code}`),
    );
    expect((await act.post('ticket', work.ticket.result.facts)).body).toEqual({ stopped: null });
    expect((await act.post('ticket', work.ticket.result.facts)).status).toBe(409);
    await act.post('result', { outcome: 'acted', stopped: null });
    await pull('ticket').shows(/^\*\*DONE/);
    expect((await proposal('ticket')).ticket.state).toBe('done');
  });

  test('a merge is followed to its outcome', async () => {
    const progress = { state: 'healthy', causes: [], appliedAt: null, workloads: [] };
    await runningJob('merged').post('result', { outcome: 'observed', progress });
    await eventually(async () =>
      expect((await proposal('merged')).outcome).toMatchObject({
        check: 'passed',
        mergedBy: 'approver',
        isFinished: true,
      }),
    );
  });

  test('the audit log keeps its entries, and its chain goes on', async () => {
    const { status, stdout } = await proviso(['audit', '--verify'], { env: lab.env });
    expect([status, stdout]).toEqual([0, expect.any(String)]);
    const printed = (await proviso(['audit', '--format', 'jsonl'], { env: lab.env })).stdout;
    for (const { hash } of lab.before.audit) expect(printed).toContain(hash);
    // The release's merge is not recorded a second time.
    expect(printed.match(/"type": ?"merge"/g)).toHaveLength(1);
  });
});

test("without the store, the release's commit trailers, ticket seals and comment markers are read", async () => {
  const release = recordingOf('PostgreSQL');
  const lab = await upgrade(release, 'lost');
  onTestFinished(() => lab.stop());
  for (const name of ['approved', 'ticket']) {
    const { id, number } = release.work[name];
    await eventually(async () => {
      const { pullRequest, ticket } = (await lab.app.send(`GET /v1/proposals/${id}`)).body;
      expect((pullRequest ?? ticket.issue).number).toBe(number);
    });
    await lab.pullRequest(number).shows(/^\*\*PROVISIONAL/);
    expect(await lab.pullRequest(number).cards()).toHaveLength(1);
  }
});

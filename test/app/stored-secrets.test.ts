import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { LAST_APPLIED } from '../../src/redact/redact.ts';
import { scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { nextJob, passingResult } from '../support/ci.ts';
import { canary, CREDENTIAL_FORMS, CREDENTIAL_NAMES, planted } from '../support/credential-forms.ts';
import { eventually } from '../support/github.ts';
import { newDatabase } from '../support/stores.ts';

let databaseUrl, client, lab;
beforeAll(async () => {
  databaseUrl = await newDatabase();
  lab = await startAppWithoutCluster({ DATABASE_URL: databaseUrl });
  client = new Client(databaseUrl);
  await client.connect();
});
afterAll(async () => {
  await client?.end();
  await lab?.stop();
});

const OVERLAY = 'apps/demo/kustomization.yaml';
const SECRET = 'apps/demo/secret.yaml';
const base64 = (text) => Buffer.from(text).toString('base64');
const inBothEncodings = (values) => values.flatMap((value) => [value, base64(value)]);

// Neither the keys nor the values look like credentials, so only their place in a Secret can hide them.
const canariesOf = (age) => ['plain', 'encoded', 'applied'].map((place) => `canary-${age}-${place}`);

function secretWith([plain, encoded, applied]: string[]) {
  const lastApplied = { kind: 'Secret', stringData: { third: applied }, data: { fourth: base64(applied) } };
  return `apiVersion: v1
kind: Secret
metadata:
  name: gateway
  annotations:
    ${LAST_APPLIED}: '${JSON.stringify(lastApplied)}'
stringData:
  first: ${plain}
data:
  second: ${base64(encoded)}
`;
}

/** Lets the job of a new pull request pass with the facts that the app itself measured. */
async function measured(number, cause) {
  const job = await nextJob(lab, lab.app, cause);
  const { rows } = await client.query('select provisional from proviso.jobs where id = $1', [job.claim.id]);
  await job.post('result', passingResult({ ...job.claim.subject, facts: rows[0].provisional }));
  await eventually(async () => {
    expect((await lab.person.checks(number))[0].status).toBe('completed');
    expect(await lab.person.card(number)).toContain('CI run');
  });
  return job.result;
}

/** The rows of every table, the queue's included, as text. */
async function tables() {
  const { rows: names } = await client.query(
    `select format('%I.%I', schemaname, tablename) as name from pg_tables
     where schemaname not in ('pg_catalog', 'information_schema')`,
  );
  const texts = {};
  for (const { name } of names)
    texts[name] = JSON.stringify((await client.query(`select t::text from ${name} t`)).rows);
  return texts;
}

/** All that the app has stored, logged or written on these pull requests, by place. */
async function waysOut(numbers) {
  const places: Record<string, string> = { ...(await tables()), log: lab.logged.join('') };
  for (const number of numbers) {
    const comments = (await lab.person.comments(number)).filter(({ user }) => user.type === 'Bot');
    places[`card ${number}`] = JSON.stringify(comments);
    places[`check ${number}`] = JSON.stringify(await lab.person.checks(number, 'all'));
  }
  // The app's copy of the repository has all that Git has, but compressed.
  for (const entry of readdirSync(lab.app.settings.dataDir, { recursive: true, withFileTypes: true }))
    if (entry.isFile() && !entry.parentPath.includes('objects'))
      places[entry.name] += readFileSync(join(entry.parentPath, entry.name), 'latin1');
  return places;
}

function leaksOf(values, places: Record<string, string>) {
  return Object.entries(places).flatMap(([place, text]) =>
    values
      .filter((value) => text.includes(value))
      .map(
        (value) => `${place}: ${text.slice(Math.max(0, text.indexOf(value) - 80), text.indexOf(value) + 20)}`,
      ),
  );
}

test("a Secret's values are in no table, log, card or check", async () => {
  const { person, app } = lab;
  const [before, after] = [canariesOf('old'), canariesOf('new')];
  await person.push('main', (read) => ({
    [SECRET]: secretWith(before),
    [OVERLAY]: read(OVERLAY).replace('  - ../base\n', '  - ../base\n  - secret.yaml\n'),
  }));

  const tree = await person.clone();
  tree.commit({ [SECRET]: secretWith(after) });
  await tree.transfer('push', '--quiet', 'origin', 'HEAD:refs/heads/rotate');
  await measured(1, () => person.call('POST /pulls', { title: 'Rotate', head: 'rotate', base: 'main' }));
  const rationale = `The gateway refuses ${inBothEncodings(before).join(' and ')} today.`;
  const answer = await measured(2, () => app.propose(scalePayments(4, { rationale })));

  const places = { ...(await waysOut([1, 2])), answer: JSON.stringify(answer.body) };
  // What surrounds the values did arrive, so their absence means something.
  for (const place of ['proviso.audit', 'proviso.work_items', 'proviso.jobs', 'log', 'card 1', 'check 1'])
    expect(places[place]).toMatch(/(?:stringData|data)\.first|key `first`/);
  for (const place of ['proviso.audit', 'proviso.work_items', 'log', 'card 2', 'check 2'])
    expect(places[place]).toContain('The gateway refuses');
  expect(leaksOf(inBothEncodings([...before, ...after]), places)).toEqual([]);
});

const SEED = 20_270_102;
const FORMS = Object.keys(CREDENTIAL_FORMS);
const PAYMENTS = { namespace: 'demo', name: 'payment-service' };
const call = (tool, args) => lab.app.send(`POST /v1/tools/${tool}`, { repository: 'acme/gitops', ...args });

/** Every form in every place of a manifest, in objects small enough for a report to list all their fields. */
function manifestsWith(plant: (form: string) => string, plantNamed: () => string) {
  const groups = Object.values(Object.groupBy(FORMS, (_, index) => Math.floor(index / 8)));
  const objects = groups.flatMap((forms, group) => {
    const name = `planted-${group}`;
    const texts = () => Object.fromEntries(forms!.map((form, index) => [`k${index}`, plant(form)]));
    const env = [
      ...Object.entries(texts()).map(([key, value]) => ({ name: key, value })),
      ...CREDENTIAL_NAMES.filter((_, index) => index % groups.length === group).map((one) => ({
        name: one,
        value: plantNamed(),
      })),
    ];
    const container = {
      name: 'app',
      image: 'app:1',
      env,
      args: [...Object.values(texts()), '--db-password', plantNamed()],
    };
    const template = { metadata: { labels: { name } }, spec: { containers: [container] } };
    return [
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, annotations: texts() }, data: texts() },
      {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name },
        spec: { replicas: 0, selector: { matchLabels: { name } }, template },
      },
    ];
  });
  return objects.map((object) => JSON.stringify(object)).join('\n---\n');
}

const CHANGES_WITH = [
  (text) => ({ action: 'k8s.set_env', ...PAYMENTS, env: { SETTING: text } }),
  (text) => ({ action: 'k8s.set_config', namespace: 'demo', name: 'planted-0', data: { k0: text } }),
  (text) => ({ action: 'k8s.set_metadata', ...PAYMENTS, annotations: { note: text } }),
  (text) => ({ action: 'k8s.patch', ...PAYMENTS, patch: { spec: { notes: [text] } } }),
  (text) => ({
    action: 'k8s.create',
    namespace: 'demo',
    manifest: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'new' }, data: { text } },
  }),
  (text) => ({ action: 'helm.set_values', namespace: 'demo', name: 'chart', values: { config: { text } } }),
  (text) => ({ action: 'terraform.set_vars', workspace: 'network', vars: { text } }),
];

test('a credential in any form and place is in no card, reply, log, cache, audit entry or table', async () => {
  const { person, app } = lab;
  const secrets: string[] = [];
  const plant = (form) => {
    const { text, secret } = planted(form, `${SEED} ${secrets.length}`);
    secrets.push(secret);
    return text;
  };
  const plantNamed = () => secrets[secrets.push(canary(`${SEED} ${secrets.length}`)) - 1];
  const file = () => ({ 'apps/demo/planted.yaml': manifestsWith(plant, plantNamed) });
  const replies: unknown[] = [];

  // People commit them, and an agent with `readValues` previews the way back.
  await person.push('main', (read) => ({
    ...file(),
    [OVERLAY]: read(OVERLAY).replace('  - ../base\n', '  - ../base\n  - planted.yaml\n'),
  }));
  const commit = await person.push('main', file);
  const preview = await call('preview_change', { changes: [{ action: 'git.revert', commit }] });
  const shown = preview.body.report.facts.objects.flatMap(({ fields }) => fields);
  expect(shown.filter(({ to }) => to.includes('[redacted]')).length).toBeGreaterThan(4 * FORMS.length);
  const tree = await person.clone();
  tree.commit(file());
  await tree.transfer('push', '--quiet', 'origin', 'HEAD:refs/heads/planted');
  const number = (await person.pulls()).length + 1;
  await measured(number, () => person.call('POST /pulls', { title: 'Plant', head: 'planted', base: 'main' }));

  // An agent sends them as a change.
  const branches = await person.branches();
  for (const [index, form] of FORMS.entries()) {
    const change = CHANGES_WITH[(SEED + index) % CHANGES_WITH.length](plant(form));
    const { status, body } = await app.propose({ changes: [change], escalate: true });
    expect(`${status} ${body.detail}`, form).toMatch(/^422 [^]*carries a credential in[^]*secret/i);
    replies.push(body);
  }
  expect(await person.branches()).toEqual(branches);

  // They arrive as an agent's words, in an alert, and in a person's command.
  const words = () =>
    FORMS.filter((form) => !form.startsWith('secret manifest'))
      .map(plant)
      .join('\n\n');
  await measured(number + 1, () =>
    app.propose(scalePayments(3, { rationale: words(), title: plant('url') })),
  );
  const annotations = Object.fromEntries(FORMS.slice(0, 20).map((form, index) => [`a${index}`, plant(form)]));
  const alerts = [{ labels: { alertname: 'Leak' }, annotations, startsAt: new Date().toISOString() }];
  replies.push(preview, await app.send('POST /v1/alerts?repository=acme/gitops', { alerts }));
  const command = `/proviso revise env.DB_PASSWORD=${plantNamed()}`;
  await person.call(`POST /issues/${number + 1}/comments`, { body: command });
  await eventually(async () =>
    expect((await tables())['proviso.audit']).toContain('revise env.DB_PASSWORD='),
  );

  const places = { ...(await waysOut([number, number + 1])), replies: JSON.stringify(replies) };
  expect(places[`card ${number}`]).toContain('planted-0');
  expect(
    leaksOf(
      secrets.map((secret) => secret.slice(0, 10)),
      places,
    ),
  ).toEqual([]);
});

test("an intent's free value is on the card, and the logs have its path and a digest", async () => {
  const value = 'a value that nobody needs in a log';
  const number = (await lab.person.pulls()).length + 1;
  await measured(number, () =>
    lab.app.propose({ changes: [{ action: 'k8s.set_env', ...PAYMENTS, env: { GATEWAY_TIMEOUT: value } }] }),
  );
  const places = await waysOut([number]);
  expect(places[`card ${number}`]).toContain(value);
  expect(places.log).toMatch(/"GATEWAY_TIMEOUT":"hmac:[\da-f]{16}"/);
  expect(leaksOf([value], { log: places.log, audit: places['proviso.audit'] })).toEqual([]);
});

import { Client } from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { LAST_APPLIED } from '../../src/redact/redact.ts';
import { scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { nextJob, passingResult } from '../support/ci.ts';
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

  const places = { ...(await tables()), log: lab.logged.join(''), answer: JSON.stringify(answer.body) };
  for (const number of [1, 2]) {
    places[`card ${number}`] = JSON.stringify(await person.comments(number));
    places[`check ${number}`] = JSON.stringify(await person.checks(number, 'all'));
  }
  // What surrounds the values did arrive, so their absence means something.
  for (const place of ['proviso.audit', 'proviso.work_items', 'proviso.jobs', 'log', 'card 1', 'check 1'])
    expect(places[place]).toMatch(/(?:stringData|data)\.first/);
  for (const place of ['proviso.audit', 'proviso.work_items', 'log', 'card 2', 'check 2'])
    expect(places[place]).toContain('The gateway refuses');
  const leaks = Object.entries(places).flatMap(([place, text]) =>
    inBothEncodings([...before, ...after])
      .filter((canary) => text.includes(canary))
      .map((canary) => `${canary} in ${place}`),
  );
  expect(leaks).toEqual([]);
});

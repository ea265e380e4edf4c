import { createHmac, randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { appManifest } from '../../src/github/app-manifest.ts';
import { scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { passedProposal } from '../support/ci.ts';
import { requirePublished } from './published/violations.ts';

// Every App hears of these, whatever it has asked for.
const EVENTS = [...appManifest().default_events, 'installation', 'installation_repositories', 'ping', 'meta'];
const examples = requirePublished('@octokit/webhooks-examples').filter(({ name }) => EVENTS.includes(name));

let lab, proposal;
beforeAll(async () => {
  lab = await startAppWithoutCluster();
  proposal = await passedProposal(lab, lab.app, scalePayments(3));
});
afterAll(() => lab?.stop());

async function deliver(event, payload) {
  const body = JSON.stringify(payload);
  const { status } = await fetch(`${lab.app.url}/api/github/webhooks`, {
    method: 'POST',
    body,
    headers: {
      'content-type': 'application/json',
      'x-github-event': event,
      'x-github-delivery': randomUUID(),
      'x-hub-signature-256': `sha256=${createHmac('sha256', lab.github.app.webhookSecret).update(body).digest('hex')}`,
    },
  });
  return status;
}

/** The example as if it were about the proposal. */
function aboutProposal(payload) {
  const { repositoryId: id, repository: full_name } = lab.github;
  const about = (key, fields) => payload[key] && { [key]: { ...payload[key], ...fields } };
  return {
    ...payload,
    ...about('repository', { id, full_name }),
    ...about('pull_request', { number: proposal.number }),
    ...about('issue', { number: proposal.number }),
  };
}

test.each(EVENTS)(
  "GitHub's examples of %s are taken, from another repository and from this one",
  async (event) => {
    const payloads = examples.find(({ name }) => name === event).examples;
    for (const payload of [...payloads, ...payloads.map(aboutProposal)])
      expect([payload.action, await deliver(event, payload)]).toEqual([payload.action, 200]);
  },
);

test('what they claim changes nothing, since the app asks GitHub', async () => {
  const { person, logged } = lab;
  await person.call(`POST /issues/${proposal.number}/comments`, { body: '/proviso help' });
  await expect.poll(() => person.comments(proposal.number), { timeout: 60_000 }).toHaveLength(3);
  expect((await person.checks(proposal.number, 'all')).map(({ conclusion }) => conclusion)).toEqual([
    'success',
  ]);
  expect((await person.pulls()).map(({ state }) => state)).toEqual(['open']);
  expect(logged.filter((line) => /"level":"(?:warn|error)"/.test(line))).toEqual([]);
});

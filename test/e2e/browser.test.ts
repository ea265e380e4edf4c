import { afterAll, beforeAll, expect, test } from 'vitest';
import { agentOf } from '../support/app.ts';
import { startBrowser } from '../support/browser.ts';
import { eventually } from '../support/github.ts';
import { startQuickWorld } from '../support/world.ts';

let world, browser;
beforeAll(async () => {
  world = await startQuickWorld();
  browser = await startBrowser();
});
afterAll(() => Promise.all([browser?.stop(), world?.stop()]));

const INTENT = {
  changes: [
    {
      action: 'k8s.patch',
      kind: 'Service',
      namespace: 'demo',
      name: 'payment',
      patch: { spec: { ports: [{ name: 'direct', port: 8080, targetPort: 'http' }] } },
    },
  ],
};

test('a person reads an L3 proposal, comments, approves and merges it, and sees the outcome', async () => {
  const { page, strays } = browser;
  const errors: unknown[] = [];
  page.on('pageerror', (error) => errors.push(error));
  const shows = (selector, text) =>
    eventually(async () => expect(await page.$eval(selector, (one) => one.innerText)).toMatch(text));
  const press = (label) => page.locator(`button::-p-text(${label})`).click();
  const canMerge = () => page.$eval('#merge button.primary', (button) => !button.disabled);
  async function write(text, button) {
    await page.type('#draft', text);
    await press(button);
    await eventually(async () => expect(await page.$eval('#draft', ({ value }) => value)).toBe(''));
  }
  async function actAs(login) {
    await page.select('#login', login);
    await page.waitForSelector(`#login option[value="${login}"][selected]`);
  }

  await page.goto(world.github.web);
  expect((await agentOf(world.app.url, world.agentToken).propose(INTENT)).status).toBe(201);
  await shows('#pulls', 'NEEDS APPROVAL');
  await Promise.all([page.waitForNavigation(), page.locator('#pulls a.title').click()]);
  await shows('#conversation', /NEEDS APPROVAL · L3/);
  await shows('#files', /8080/);
  await shows('#merge', /approval-required/);
  expect(await canMerge()).toBe(false);

  await actAs('reader');
  await write('Fine by me.', 'Approve');
  await shows('#conversation', /reader approved these changes/);
  await write('/proviso explain approval-required', 'Comment');
  await shows('#conversation article:last-child h3', /^proviso/);

  await actAs('approver');
  await shows('#merge', /approval-required/);
  expect(await canMerge()).toBe(false);
  await write('The **gateway** needs it.', 'Approve');
  await shows('#conversation', /approver approved these changes[^]*The gateway needs it\./);
  await shows('#merge', /Ready to merge into main/);
  await press('Merge pull request');

  await shows('#merge', /approver merged commit/);
  await shows('#conversation', /APPLIED · merge/);
  const service = await world.cluster.api.get('/api/v1/namespaces/demo/services/payment');
  expect(service.spec.ports.map(({ port }) => port)).toContain(8080);
  expect({ errors, strays }).toEqual({ errors: [], strays: [] });
});

import { get } from 'node:http';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { renderMarkdown } from '../../lab/github/web/markdown.ts';
import { type Fixture, startFixture } from './github-fixture.ts';

vi.setConfig({ testTimeout: 20_000 });
const statusPanel = vi.fn(async () => ({ title: 'Cluster', rows: [{ label: 'Argo CD', value: 'Synced' }] }));
let lab: Fixture;
beforeAll(async () => void (lab = await startFixture({ statusPanel })), 30_000);
afterAll(() => lab.stop());

const read = async (url, cookie = '') => (await fetch(url, { headers: { cookie } })).text();
const post = (url, fields = {}, headers = {}) =>
  fetch(url, {
    method: 'POST',
    body: new URLSearchParams(fields),
    headers: { origin: lab.github.web, ...headers },
    redirect: 'manual',
  });

test('the list says what it is, escapes titles and shows the status panel', async () => {
  const pull = await lab.openPull('listed');
  await lab.call('app', `PATCH /pulls/${pull.number}`, { title: 'Scale <b>up</b>' });
  const response = await fetch(lab.github.web);
  expect(response.headers.get('content-security-policy')).toContain("default-src 'none'");
  const page = await response.text();
  for (const text of ['local stand-in for GitHub', 'pods run no containers', 'Scale &lt;b&gt;up', 'Synced']) {
    expect(page).toContain(text);
  }
  const assets = [...page.matchAll(/"(\/assets\/.+?)"/g)].map(([, path]) => fetch(lab.github.web + path));
  expect((await Promise.all(assets)).map(({ status }) => status)).toEqual([200, 200, 200]);
});

test('a status panel that fails leaves the page standing', async () => {
  statusPanel.mockRejectedValueOnce(new Error('the cluster is away'));
  expect(await read(lab.github.web)).toMatch(/Pull requests[^]*the cluster is away/);
});

test('a person comments, approves and merges once the check passes', async () => {
  const pull = await lab.openPull('merged', { 'app.yaml': 'name: payment\nreplicas: 4\n' });
  const blocked = await read(pull.html_url);
  expect(blocked).toMatch(/disabled>Merge pull request[^]*is expected/);
  expect(blocked).toMatch(/class="added"[^]*\+replicas: 4/);
  expect((await post(`${pull.html_url}/merge`)).status).toBe(405);

  await post(`${pull.html_url}/comment`, { body: '/proviso recheck' });
  expect((await lab.webhook('issue_comment.created')).sender.login).toBe('writer');
  await post(`${pull.html_url}/review`, { event: 'APPROVE', body: '' });
  await lab.report(pull, { conclusion: 'success' });
  expect((await post(`${pull.html_url}/merge`, { sha: pull.head.sha })).status).toBe(303);
  expect(await read(pull.html_url)).toMatch(
    /approved these changes[^]*\+replicas: 4[^]*writer<\/b> merged commit/,
  );
});

test('the picker changes who acts', async () => {
  const pull = await lab.openPull('picked');
  const cookie = (await post(`${lab.github.web}/session`, { login: 'reader' })).headers.get('set-cookie')!;
  expect(await read(pull.html_url, cookie)).toContain('reader has no write access');
  expect((await post(`${pull.html_url}/merge`, {}, { cookie })).status).toBe(403);
});

test("a check's buttons reach the app, and its run shows the log", async () => {
  lab.github.actions.setRunner(async () => ({ ok: false, log: 'no <cluster>' }));
  const request = { ref: 'main', inputs: { job: 'j' }, return_run_details: true };
  const run = (await lab.call('app', 'POST /actions/workflows/proviso.yml/dispatches', request)).body;
  const pull = await lab.openPull('failed');
  const actions = [{ label: 'Revert', description: 'Undo it', identifier: 'revert' }];
  const check = await lab.report(pull, { conclusion: 'failure', details_url: run.html_url, actions });
  expect(await read(pull.html_url)).toContain(run.html_url);
  expect(await read(run.html_url)).toContain('no &lt;cluster&gt;');
  expect(await read(check.html_url)).toContain('Revert');
  await post(`${check.html_url}/request`);
  await post(`${check.html_url}/request`, { identifier: 'revert' });
  expect((await lab.webhook('check_run.rerequested')).check_run.id).toBe(check.id);
  expect((await lab.webhook('check_run.requested_action')).requested_action.identifier).toBe('revert');
});

test('forms from another origin and requests for another host are refused', async () => {
  const pull = await lab.openPull('guarded');
  expect(
    (await post(`${pull.html_url}/comment`, { body: 'x' }, { origin: 'http://example.test' })).status,
  ).toBe(403);
  expect((await lab.call('app', `GET /issues/${pull.number}/comments`)).body).toEqual([]);
  const status = await new Promise((resolve) =>
    get(pull.html_url, { headers: { host: 'example.test' } }, (response) =>
      resolve(response.resume().statusCode),
    ),
  );
  expect(status).toBe(403);
});

describe('Markdown', () => {
  test.each([
    ['one\ntwo', '<p>one<br>two</p>'],
    ['| a |\n| - |\n| b<br>c |', '<td>b<br>c</td>'],
    [
      '<details><summary>A &amp; <code>b</code></summary>\n\n**c**\n\n</details>',
      'A &amp; <code>b</code></summary>',
    ],
    ['`<sub>`', '<code>&lt;sub&gt;</code>'],
    ['```diff\n-a\n+b\n```', '<span class="added">+b</span>'],
    ['> [!WARNING]\n> careful', '<h4>warning</h4><p>careful</p>'],
    ['a <b>bold', '</p></b>'],
  ])('%j is rendered as on GitHub', (source, html) => {
    expect(renderMarkdown(source)).toContain(html);
  });

  test('HTML comments are invisible', () => {
    expect(renderMarkdown('<!-- one\ntwo -->\na <!-- three --> b').trim()).toBe('<p>a  b</p>');
  });

  test.each([
    '<script>alert(1)</script>',
    '<details ontoggle="alert(1)">',
    '<scr<!-- -->ipt>alert(1)',
    '<form action="/session">',
    '[link](javascript:alert(1))',
  ])('%j is inert', (source) => {
    expect(renderMarkdown(source)).not.toMatch(/<(script|details|form)|javascript:/);
  });
});

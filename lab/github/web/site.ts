import { readFile } from 'node:fs/promises';
import { type Context, Hono } from 'hono';
import { html } from 'hono/html';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { projectPath } from '../../../src/paths.ts';
import { findCheckRun } from '../checks.ts';
import { GitHubError } from '../errors.ts';
import { gitRoutes } from '../git/smart-http.ts';
import type { Hub } from '../hub.ts';
import { loopbackHostsOnly } from '../loopback.ts';
import { oidcRoutes } from '../oidc.ts';
import { pullsPath } from '../payloads/urls.ts';
import { findPull } from '../pulls.ts';
import { findRun } from '../runs.ts';
import { formRoutes } from './forms.ts';
import { layout, type Page } from './layout.ts';
import { listPage } from './list-page.ts';
import { pullPage } from './pull-page.ts';
import { checkRunPage, workflowRunPage } from './run-pages.ts';
import { viewerOf } from './viewer.ts';

const PAGE_HEADERS = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  'Cache-Control': 'no-store',
  'Referrer-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
};

const ASSET_TYPES = { 'site.css': 'text/css', 'content.css': 'text/css', 'live.js': 'text/javascript' };

/** All that GitHub serves beside its API: Git, the OIDC issuer and the pages. */
export function website(hub: Hub): Hono {
  const site = new Hono();
  const root = `/${hub.repository}`;
  const show = async (c: Context, page: Page, status: ContentfulStatusCode = 200): Promise<Response> =>
    c.html(await layout(hub, viewerOf(hub, c), page), status, PAGE_HEADERS);

  site.use(loopbackHostsOnly);
  site.route('/', gitRoutes(hub));
  site.route('/', oidcRoutes(hub));
  site.route('/', formRoutes(hub));

  for (const [name, type] of Object.entries(ASSET_TYPES)) {
    site.get(`/assets/${name}`, async (c) => {
      const content = await readFile(projectPath('lab/github/web/assets', name), 'utf8');
      return c.body(content, 200, { 'Content-Type': `${type}; charset=utf-8` });
    });
  }
  site.on('GET', ['/', root], (c) => c.redirect(pullsPath(hub)));
  site.get(pullsPath(hub), (c) => show(c, listPage(hub)));
  site.get(`${root}/pull/:number`, async (c) =>
    show(c, await pullPage(hub, viewerOf(hub, c), findPull(hub, c.req.param('number')))),
  );
  site.get(`${root}/runs/:id`, (c) =>
    show(c, checkRunPage(hub, viewerOf(hub, c), findCheckRun(hub, c.req.param('id')))),
  );
  site.on('GET', [`${root}/actions/runs/:id`, `${root}/actions/runs/:id/attempts/1`], (c) =>
    show(c, workflowRunPage(findRun(hub, c.req.param('id')))),
  );

  site.notFound((c) => show(c, problemPage('The stand-in has no such page.'), 404));
  site.onError((error, c) => {
    if (!(error instanceof GitHubError)) return show(c, problemPage(error.message), 500);
    const [problem] = error.problems ?? [];
    const reason = typeof problem === 'string' ? problem : problem?.message;
    return show(c, problemPage(reason ?? error.message), error.status);
  });
  return site;
}

function problemPage(message: string): Page {
  const content = html`<h1>That did not work</h1>
    <p id="problem">${message}</p>`;
  return { title: message, content };
}

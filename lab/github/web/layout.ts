import { html } from 'hono/html';
import { messageOf } from '../../../src/util/errors.ts';
import type { Hub, StatusPanel } from '../hub.ts';
import { pullsPath } from '../payloads/urls.ts';
import type { Account } from '../records.ts';
import type { Html } from './parts.ts';

export interface Page {
  title: string;
  /** The script keeps every element in it that has `data-live` and an id fresh. */
  content: Html;
  showsStatus?: boolean;
}

export async function layout(hub: Hub, viewer: Account, page: Page): Promise<Html> {
  const status = page.showsStatus && (await readStatus(hub));
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${page.title} · ${hub.repository}</title>
        <link rel="stylesheet" href="/assets/site.css" />
        <link rel="stylesheet" href="/assets/content.css" />
        <script type="module" src="/assets/live.js"></script>
      </head>
      <body>
        <p class="banner">
          <b>This is a local stand-in for GitHub.</b> The cluster is real, but its pods run no containers.
        </p>
        <header>
          <a href="${pullsPath(hub)}"><b>${hub.repository}</b> · Pull requests</a>
          ${userPicker(hub, viewer)}
        </header>
        <div class="columns">
          <main>${page.content}</main>
          ${status ? statusPanel(status) : ''}
        </div>
        <p id="notice" role="alert" hidden></p>
      </body>
    </html>`;
}

function userPicker(hub: Hub, viewer: Account): Html {
  const options = hub.accounts.users.map(
    (user) =>
      html`<option value="${user.login}" ${user === viewer ? 'selected' : ''}>
        ${user.login} (${user.permission})
      </option>`,
  );
  return html`<form id="viewer" data-live method="post" action="/session">
    <label for="login">Acting as</label>
    <select id="login" name="login">
      ${options}
    </select>
    <noscript><button>Switch</button></noscript>
  </form>`;
}

/** A cluster that is away must not take the pull requests down with it. */
async function readStatus(hub: Hub): Promise<StatusPanel | undefined> {
  try {
    return await hub.statusPanel?.();
  } catch (error) {
    return { title: 'Status unavailable', rows: [], note: messageOf(error) };
  }
}

function statusPanel({ title, rows, note }: StatusPanel): Html {
  return html`<aside id="status" data-live class="box">
    <h2>${title}</h2>
    <dl>
      ${rows.map(
        ({ label, value }) =>
          html`<dt>${label}</dt>
            <dd>${value}</dd>`,
      )}
    </dl>
    ${note ? html`<p class="muted">${note}</p>` : ''}
  </aside>`;
}

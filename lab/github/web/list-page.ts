import { html } from 'hono/html';
import { latestCheckRuns } from '../checks.ts';
import type { Hub } from '../hub.ts';
import { pullPath } from '../payloads/urls.ts';
import type { Pull } from '../records.ts';
import type { Page } from './layout.ts';
import { checkMark, checkState, type Html, login, stateBadge, time } from './parts.ts';

export function listPage(hub: Hub): Page {
  const newestFirst = hub.pulls.toReversed();
  const open = newestFirst.filter((pull) => pull.state === 'open');
  const closed = newestFirst.filter((pull) => pull.state === 'closed');
  const content = html`<h1>Pull requests</h1>
    <section id="pulls" data-live class="box">
      <h2>${open.length} open · ${closed.length} closed</h2>
      ${[...open, ...closed].map((pull) => pullRow(hub, pull))}
      ${hub.pulls.length === 0 ? html`<p class="row muted">None yet. New ones appear here by themselves.</p>` : ''}
    </section>`;
  return { title: 'Pull requests', content, showsStatus: true };
}

function pullRow(hub: Hub, pull: Pull): Html {
  const checks = latestCheckRuns(hub, pull.head.sha).map(
    (check) =>
      html`<p>${checkMark(check)} ${check.output.title ?? `${check.name}: ${checkState(check)}`}</p>`,
  );
  return html`<div class="row">
    <div class="grow">
      <a class="title" href="${pullPath(hub, pull)}">${pull.title}</a>
      ${checks}
      <p class="muted">#${pull.number} opened at ${time(pull.createdAt)} by ${login(pull.author)}</p>
    </div>
    ${stateBadge(pull)}
  </div>`;
}

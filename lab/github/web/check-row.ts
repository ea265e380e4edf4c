import { html } from 'hono/html';
import { canWrite } from '../accounts.ts';
import { offeredActions } from '../checks.ts';
import type { Hub } from '../hub.ts';
import { checkRunPath } from '../payloads/urls.ts';
import type { Account, CheckRun } from '../records.ts';
import { checkMark, checkState, type Html } from './parts.ts';

export function checkRow(hub: Hub, viewer: Account, check: CheckRun): Html {
  const path = checkRunPath(hub, check.id);
  const disabled = canWrite(viewer) && check.status === 'completed' ? '' : 'disabled';
  const actions = offeredActions(check).map(
    ({ identifier, description, label }) =>
      html`<button name="identifier" value="${identifier}" title="${description}" ${disabled}>
        ${label}
      </button>`,
  );
  return html`<div class="row">
    ${checkMark(check)}
    <div class="grow">
      <p><a class="title" href="${path}">${check.name}</a> <span class="muted">${checkState(check)}</span></p>
      <p>${check.output.title}</p>
    </div>
    <form class="buttons" method="post" action="${path}/request">
      ${check.detailsUrl ? html`<a href="${check.detailsUrl}">View run</a>` : ''} ${actions}
      <button ${disabled}>Re-run</button>
    </form>
  </div>`;
}

import { html } from 'hono/html';
import { latestCheckRuns } from '../checks.ts';
import type { Hub } from '../hub.ts';
import { mergeability, mergeObstacle, requiredCheckOf } from '../merge.ts';
import { pullPath } from '../payloads/urls.ts';
import type { Account, Pull } from '../records.ts';
import { checkRow } from './check-row.ts';
import { type Html, login, mark } from './parts.ts';

export async function mergeBox(hub: Hub, viewer: Account, pull: Pull): Promise<Html> {
  const checks = latestCheckRuns(hub, pull.head.sha);
  const required = pull.state === 'open' ? requiredCheckOf(hub, pull) : undefined;
  const awaited = required !== undefined && !checks.some(({ name }) => name === required);
  return html`<section id="merge" data-live class="box">
    <h2>Checks and merge</h2>
    ${awaited ? html`<p class="row">${mark('none', 'expected')} Waiting for ${required} to report.</p>` : ''}
    ${checks.map((check) => checkRow(hub, viewer, check))}
    ${pull.state === 'open' ? await mergeForm(hub, viewer, pull) : outcome(pull)}
  </section>`;
}

async function mergeForm(hub: Hub, viewer: Account, pull: Pull): Promise<Html> {
  const status = await mergeability(hub, pull);
  const obstacle = mergeObstacle(hub, viewer, status);
  const bypassed = !obstacle && status.state === 'blocked' ? status.unmet[0]?.reason : undefined;
  const button = bypassed
    ? html`<button class="danger">Bypass the check and merge</button>`
    : html`<button class="primary" ${obstacle ? 'disabled' : ''}>Merge pull request</button>`;
  const reason = bypassed ? `${bypassed} As an admin, you may merge anyway.` : obstacle;
  return html`<form class="row centred" method="post" action="${pullPath(hub, pull)}/merge">
    <input type="hidden" name="sha" value="${pull.head.sha}" />
    ${button}
    <p class="grow muted">${reason ?? `Ready to merge into ${pull.base.ref}.`}</p>
  </form>`;
}

function outcome({ merge, base }: Pull): Html {
  if (!merge) return html`<p class="row muted">Closed without merging.</p>`;
  return html`<div class="row merged">
    <p>
      ${login(merge.by)} merged commit <code>${merge.sha.slice(0, 7)}</code> into <code>${base.ref}</code>.
    </p>
  </div>`;
}

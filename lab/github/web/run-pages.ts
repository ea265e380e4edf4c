import { stripVTControlCharacters } from 'node:util';
import { html } from 'hono/html';
import { shortRef } from '../git/repository.ts';
import type { Hub } from '../hub.ts';
import { pullPath } from '../payloads/urls.ts';
import type { Account, CheckRun, Run } from '../records.ts';
import { checkRow } from './check-row.ts';
import type { Page } from './layout.ts';
import { login, mark, markdown, time } from './parts.ts';

const TONES = {
  success: 'good',
  failure: 'bad',
  queued: 'none',
  in_progress: 'busy',
  completed: 'none',
} as const;

export function workflowRunPage(run: Run): Page {
  const state = run.conclusion ?? run.status;
  const label = state.replace('_', ' ');
  const log =
    run.status === 'completed' ? stripVTControlCharacters(run.log) : 'The log appears when the job ends.';
  const content = html`<div id="run" data-live>
    <h1>${mark(TONES[state], label)} ${run.title}</h1>
    <p class="muted">
      <code>${run.workflowPath}</code> on <code>${shortRef(run.ref)}</code>, started by ${login(run.actor)} at
      ${time(run.createdAt)}
    </p>
    <section class="box">
      <h2>Run ${run.id}: ${label}</h2>
      <pre class="log">${log || 'The job printed nothing.'}</pre>
    </section>
  </div>`;
  return { title: run.title, content };
}

export function checkRunPage(hub: Hub, viewer: Account, check: CheckRun): Page {
  const pull = hub.pulls.findLast(({ head }) => head.sha === check.headSha);
  const { summary, text } = check.output;
  const content = html`<div id="check" data-live>
    <h1>Check on <code>${check.headSha.slice(0, 7)}</code></h1>
    ${pull ? html`<p><a href="${pullPath(hub, pull)}">${pull.title} #${pull.number}</a></p>` : ''}
    <section class="box">
      ${checkRow(hub, viewer, check)} ${summary ? markdown(summary) : ''} ${text ? markdown(text) : ''}
    </section>
  </div>`;
  return { title: check.name, content };
}

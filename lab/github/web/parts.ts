import { html, raw } from 'hono/html';
import { passes } from '../checks.ts';
import type { Account, CheckRun, Pull } from '../records.ts';
import { renderMarkdown } from './markdown.ts';

export type Html = ReturnType<typeof html>;

const MARKS = { good: '✓', bad: '✕', busy: '●', none: '○' };

export function mark(tone: keyof typeof MARKS, label: string): Html {
  return html`<span class="mark ${tone}" role="img" aria-label="${label}" title="${label}"
    >${MARKS[tone]}</span
  >`;
}

export function checkState(check: CheckRun): string {
  return (check.conclusion ?? check.status).replace('_', ' ');
}

export function checkMark(check: CheckRun): Html {
  return mark(check.status !== 'completed' ? 'busy' : passes(check) ? 'good' : 'bad', checkState(check));
}

export function stateBadge(pull: Pull): Html {
  const state = pull.merge ? 'merged' : pull.state;
  return html`<span class="badge ${state}">${state}</span>`;
}

export function login(account: Account): Html {
  return html`<b>${account.login}</b>`;
}

export function time(moment: string): Html {
  return html`<time datetime="${moment}">${moment.slice(11, 19)} UTC</time>`;
}

export function markdown(text: string): Html {
  return html`<div class="markdown">${raw(renderMarkdown(text))}</div>`;
}

import { html } from 'hono/html';
import type { ChangedFile } from '../git/history.ts';
import type { Html } from './parts.ts';

const LINE_KINDS: Record<string, string> = { '+': 'added', '-': 'removed', ' ': 'context' };

export function fileDiff(file: ChangedFile): Html {
  return html`<section class="box">
    <h3>
      <code class="grow">${file.previousPath ? `${file.previousPath} → ` : ''}${file.path}</code>
      <span class="good">+${file.additions}</span> <span class="bad">−${file.deletions}</span>
    </h3>
    ${file.patch ? diffTable(file.patch) : html`<p class="row muted">File ${file.status}; no lines to show.</p>`}
  </section>`;
}

function diffTable(patch: string): Html {
  let before = 0;
  let after = 0;
  const rows = patch.split('\n').map((line) => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    const kind = LINE_KINDS[line.charAt(0)] ?? 'hunk';
    return html`<tr class="${kind}">
      <td>${kind === 'removed' || kind === 'context' ? before++ : ''}</td>
      <td>${kind === 'added' || kind === 'context' ? after++ : ''}</td>
      <td>${line}</td>
    </tr>`;
  });
  return html`<div class="diff">
    <table>
      ${rows}
    </table>
  </div>`;
}

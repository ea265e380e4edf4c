import { html } from 'hono/html';
import type { Reaction } from '../records.ts';
import type { Html } from './parts.ts';

const EMOJI: Record<Reaction['content'], string> = {
  '+1': '👍',
  '-1': '👎',
  laugh: '😄',
  confused: '😕',
  heart: '❤️',
  hooray: '🎉',
  rocket: '🚀',
  eyes: '👀',
};

export function reactionRow(reactions: Reaction[]): Html | string {
  const counts = [...Map.groupBy(reactions, ({ content }) => content)].map(([content, same]) => {
    const logins = same.map(({ author }) => author.login).join(', ');
    return html`<span title="${logins} reacted with ${content}">${EMOJI[content]} ${same.length}</span>`;
  });
  return counts.length > 0 ? html`<p class="row">${counts}</p>` : '';
}

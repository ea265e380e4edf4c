import { html } from 'hono/html';
import { commentsOn } from '../comments.ts';
import { changedFiles } from '../git/history.ts';
import type { Hub } from '../hub.ts';
import { headLabel } from '../payloads/pulls.ts';
import { pullPath } from '../payloads/urls.ts';
import { forkPoint } from '../pulls.ts';
import type { Account, Pull, Reaction } from '../records.ts';
import { reviewsOf } from '../reviews.ts';
import { fileDiff } from './diff.ts';
import type { Page } from './layout.ts';
import { mergeBox } from './merge-box.ts';
import { type Html, login, markdown, stateBadge, time } from './parts.ts';
import { reactionRow } from './reactions.ts';

interface Entry {
  id: number;
  author: Account;
  body: string | null;
  createdAt: string;
  reactions?: Reaction[];
}

const REVIEW_DEEDS = {
  APPROVED: html`<span class="good">approved these changes</span>`,
  CHANGES_REQUESTED: html`<span class="bad">requested changes</span>`,
  COMMENTED: 'reviewed',
  DISMISSED: 'left a review, since dismissed,',
};

export async function pullPage(hub: Hub, viewer: Account, pull: Pull): Promise<Page> {
  const files = await changedFiles(hub.git, await forkPoint(hub, pull), pull.head.sha);
  const head = pull.forkOwner ? headLabel(hub, pull) : pull.head.ref;
  const content = html`<div id="heading" data-live>
      <h1>${pull.title} <span class="muted">#${pull.number}</span></h1>
      <p class="muted">${stateBadge(pull)} <code>${head}</code> into <code>${pull.base.ref}</code></p>
      ${awaitedReviewers(hub, pull)}
      ${pull.labels.length > 0 ? html`<p class="muted">Labels: ${pull.labels.join(', ')}</p>` : ''}
    </div>
    <div id="conversation" data-live>${conversation(hub, pull)}</div>
    <div id="files" data-live>
      <h2>${files.length} ${files.length === 1 ? 'file' : 'files'} changed</h2>
      ${files.map(fileDiff)}
    </div>
    ${await mergeBox(hub, viewer, pull)} ${commentForm(hub, viewer, pull)}`;
  return { title: `${pull.title} #${pull.number}`, content, showsStatus: true };
}

function awaitedReviewers(hub: Hub, pull: Pull): Html | string {
  const names = [
    ...pull.requestedReviewers.map((user) => user.login),
    ...pull.requestedTeams.map((team) => `${hub.accounts.owner.login}/${team.slug}`),
  ];
  return names.length > 0 ? html`<p class="muted">Review requested from ${names.join(', ')}</p>` : '';
}

function conversation(hub: Hub, pull: Pull): Html[] {
  const entries = [
    { entry: pull, anchor: 'issue', deed: 'opened this pull request' },
    ...commentsOn(hub, pull).map((entry) => ({ entry, anchor: 'issuecomment', deed: 'commented' })),
    ...reviewsOf(hub, pull).map((entry) => ({
      entry,
      anchor: 'pullrequestreview',
      deed: REVIEW_DEEDS[entry.state],
    })),
  ];
  return entries
    .toSorted((a, b) => a.entry.id - b.entry.id)
    .map(({ entry, anchor, deed }) => entryBox(entry, anchor, deed));
}

function entryBox(
  { id, author, body, createdAt, reactions = [] }: Entry,
  anchor: string,
  deed: Html | string,
): Html {
  return html`<article id="${anchor}-${id}" class="box">
    <h3>
      <span>${login(author)} ${deed} <span class="muted">at ${time(createdAt)}</span></span>
    </h3>
    ${body ? markdown(body) : ''} ${reactionRow(reactions)}
  </article>`;
}

function commentForm(hub: Hub, viewer: Account, pull: Pull): Html {
  const path = pullPath(hub, pull);
  const disabled = viewer === pull.author || pull.state === 'closed' ? 'disabled' : '';
  return html`<form class="box" method="post" action="${path}/comment">
    <h2><label for="draft">Comment or review</label></h2>
    <textarea id="draft" name="body" rows="3" placeholder="Write in Markdown"></textarea>
    <div id="review" data-live class="buttons">
      <input type="hidden" name="commit_id" value="${pull.head.sha}" />
      <button formaction="${path}/review" name="event" value="REQUEST_CHANGES" ${disabled}>
        Request changes
      </button>
      <button formaction="${path}/review" name="event" value="APPROVE" ${disabled}>Approve</button>
      <button>Comment</button>
    </div>
  </form>`;
}

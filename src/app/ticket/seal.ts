import { factsOf } from '../../footprint/facts.ts';
import { Thread } from '../../github/comments.ts';
import type { Repo } from '../../github/github.ts';
import type { ListedIssue } from '../../github/listings.ts';
import { readTrailer, trailerFor } from '../../intent/trailer.ts';
import { reportOf } from '../../model/report.ts';
import { type ActionErrand, errandSchema, type LiveAction } from '../../model/ticket.ts';
import type { StoredProposal } from '../../store/work-item.ts';
import type { App } from '../app.ts';
import { digestOf } from '../proposals/commit.ts';
import { commandsOn } from '../track.ts';

const MAY_HAVE_ACTED =
  'Proviso lost its store after this was approved, so it may have acted: look at the workload before asking again.';

/** A ticket has no commit, so its issue carries, hidden and signed, what it takes to know it again. */
export function sealedTicket(
  { settings }: App,
  repo: Repo,
  proposal: StoredProposal,
  errand: ActionErrand,
): string {
  const { commit: _base, ...accepted } = proposal;
  const encoded = Buffer.from(JSON.stringify(errand)).toString('base64url');
  return `<!--\nProviso-Ticket: ${encoded}\n${trailerFor(accepted, `${repo.id} ${encoded}`, settings.signingKey)}\n-->`;
}

/** Makes the record of a ticket that the store has lost. One that was approved is never run again. */
export async function restoreTicket(app: App, repo: Repo, { number, url, body }: ListedIssue): Promise<void> {
  const message = body.replaceAll('\r', '');
  const [, encoded = ''] = /^Proviso-Ticket: ([\w-]+)$/m.exec(message) ?? [];
  const accepted = readTrailer({ message, tree: `${repo.id} ${encoded}` }, app.settings.signingKey);
  if (!accepted || (await app.store.workItems.get(accepted.id))) return;
  const errand = errandSchema.parse(JSON.parse(Buffer.from(encoded, 'base64url').toString()));
  if (errand.kind !== 'action') return;
  const thread = new Thread(repo, number);
  const approvals = (await commandsOn(thread)).filter(
    ({ name }) => name === 'approve' || name === 'override',
  );
  const wasApproved =
    (await Promise.all(approvals.map(({ commentId }) => thread.hasTakenUp(commentId)))).includes(true) ||
    // The approval may have been deleted since.
    (await thread.all()).some(
      ({ user, body: text }) => user?.login === repo.botLogin && text?.includes('<!-- proviso:action '),
    );
  const { id, agent, base } = accepted;
  // Its dry-run measures it anew.
  const facts = factsOf({ basis: 'git', measuredAt: new Date().toISOString() });
  const verdict = { decision: 'needs-approval', level: 'L3', provisional: true } as const;
  await app.store.workItems.add({
    id,
    repositoryId: repo.id,
    repository: repo.fullName,
    branch: `ticket ${id}`,
    number,
    url,
    proposal: { ...accepted, commit: base },
    errand: wasApproved ? { ...errand, state: 'unknown', detail: MAY_HAVE_ACTED } : errand,
    report: reportOf({ base, head: base, branch: null, summary: null }, facts, { ...verdict, reasons: [] }),
    touches: touchesOfTicket(agent, errand.action),
  });
  await app.store.queue.now(id);
}

/** Two open tickets with the same are one request. */
export function touchesOfTicket(agent: string | null, { choice, sets }: LiveAction): string[] {
  return [`ticket ${digestOf(agent, choice, 'replicas' in sets && sets)}`];
}

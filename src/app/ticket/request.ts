import { randomUUID } from 'node:crypto';
import { factsOf } from '../../footprint/facts.ts';
import { type Intent, requestOf, summaryOf, withoutSecrets } from '../../intent/intent.ts';
import { ProvisoError } from '../../util/errors.ts';
import type { Facts } from '../../model/facts.ts';
import type { Proposal } from '../../model/proposal.ts';
import { type Report, reportOf } from '../../model/report.ts';
import type { LiveAction } from '../../model/ticket.ts';
import { inSeconds } from '../../util/time.ts';
import { Refusal } from '../../model/verdict.ts';
import { judge, onlyLimitsRefuse } from '../../risk/judge.ts';
import { measureAction } from '../../flows/measure/live-action.ts';
import { audit, recentIn } from '../app.ts';
import { proposalOf } from '../proposals/own.ts';
import { askedIn, digestOf } from '../proposals/commit.ts';
import { onceOpened } from '../reconciled.ts';
import { touchesOfTicket } from './seal.ts';
import { withApproval } from './verdict.ts';
import { spendAllowance } from '../callers/allowance.ts';
import { hostOf, type Session } from '../callers/session.ts';

/** Opens a ticket for an action that is routed to `approved_api`. `intent` says the same as `asked`. */
export async function requestTicket(
  session: Session,
  intent: Intent,
  asked: LiveAction,
  key: string = randomUUID(),
): Promise<{ refused: Report } | { proposal: Proposal; isRepeat: boolean }> {
  const { app, caller } = hostOf(session);
  const { base, access } = session;
  const { agent, clone } = caller;
  const { repo } = clone;
  const { workItems } = app.store;
  const { config } = base.layout;
  const id = digestOf(repo.id, agent.name, key);
  const answer = async (
    known: string,
    isRepeat: boolean,
  ): Promise<{ proposal: Proposal; isRepeat: boolean }> => {
    const pull = await onceOpened(app, known);
    return { proposal: proposalOf(pull), isRepeat };
  };
  const earlier = await workItems.get(id);
  if (earlier && earlier.proposal?.asked !== askedIn(intent))
    throw new ProvisoError(
      'conflict',
      'this idempotency key was used for a different request: use a new one',
    );
  if (earlier) return answer(id, true);

  const { sha } = base.commit;
  const summary = summaryOf(intent);
  const recent = await recentIn(app, repo.id);
  const reportFor = (facts: Facts, refusal?: Refusal): Report => {
    const context = {
      actor: { kind: 'agent', scope: agent },
      request: requestOf(intent),
      recent,
      refusal,
    } as const;
    return reportOf(
      { base: sha, head: sha, branch: null, summary },
      facts,
      judge(facts, config.policy, context),
    );
  };
  const entry = { repository: repo.fullName, pullRequest: null, actor: agent.name };
  const refuse = async (report: Report): Promise<{ refused: Report }> => {
    const details = { summary, reasons: report.verdict.reasons };
    await audit(app, randomUUID(), { ...entry, type: 'refusal', id: null, details });
    return { refused: report };
  };
  // Past a boundary nothing is looked up.
  const unmeasured = factsOf({ basis: access.basis, measuredAt: new Date().toISOString() });
  if (reportFor(unmeasured).verdict.decision === 'refuse') return refuse(reportFor(unmeasured));
  const measured = await measureAction(base, asked, agent, access).catch((error: unknown) => {
    if (error instanceof Refusal) return error;
    throw error;
  });
  if (measured instanceof Refusal) return refuse(reportFor(unmeasured, measured));
  const { facts, action, undoneWhen, secrets } = measured;
  const report = reportFor(facts);
  if (report.verdict.decision === 'refuse' && !(intent.escalate && onlyLimitsRefuse(report.verdict)))
    return refuse(report);

  const touches = touchesOfTicket(agent.name, action);
  const [twin] = await workItems.overlapping({ id, repositoryId: repo.id }, touches);
  if (twin) return answer(twin.id, true);
  const giveBack = await spendAllowance(app, caller, report.verdict.level);
  const clean = withoutSecrets(intent, secrets);
  const expiresAt = inSeconds(config.actions.ticketTtl).toISOString();
  const details = { summary: `requested: ${summary}`, intent: clean, expiresAt };
  await audit(app, `${id} requested`, { ...entry, type: 'action', id, details });
  const isNew = await workItems.add({
    id,
    repositoryId: repo.id,
    repository: repo.fullName,
    // No branch can have this name.
    branch: `ticket ${id}`,
    proposal: {
      id,
      agent: agent.name,
      intent: clean,
      base: sha,
      commit: sha,
      asked: askedIn(intent),
      parties: [],
      notes: [],
      command: null,
    },
    errand: { kind: 'action', action, undoneWhen, expiresAt, state: 'pending_approval', detail: null },
    report: { ...report, verdict: withApproval(report.verdict) },
    touches,
  });
  if (!isNew) await giveBack();
  return answer(id, !isNew);
}

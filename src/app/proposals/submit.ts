import { randomUUID } from 'node:crypto';
import { asksForPerson, type Intent } from '../../intent/intent.ts';
import type { AgentConfig } from '../../model/config.ts';
import { ProvisoError } from '../../util/errors.ts';
import { branchOf } from '../../model/proposal.ts';
import { objectKeyOf, touchesOf } from '../../model/recent.ts';
import { type Report, reportOf } from '../../model/report.ts';
import { onlyLimitsRefuse } from '../../risk/judge.ts';
import type { StoredProposal } from '../../store/work-item.ts';
import type { Base } from '../../flows/base.ts';
import { type Draft, draft } from '../../flows/propose/draft.ts';
import { accessOf, type App, audit, type Clone, recentIn } from '../app.ts';
import { askedIn, digestOf, proposalOn, pushProposal } from './commit.ts';
import { spendAllowance } from '../callers/allowance.ts';

export interface Sender {
  clone: Clone;
  base: Base;
  /** Null where a person asks, by a command. */
  agent: AgentConfig | null;
  person?: string;
}

export type Submission = { refused: Report } | { id: string; isRepeat: boolean };

export async function preview(app: App, { clone, base, agent }: Sender, intent: Intent): Promise<Draft> {
  return draft(base, intent, {
    scope: agent,
    access: accessOf(app, clone),
    recent: await recentIn(app, clone.repo.id),
  });
}

/**
 * A proposal is accepted once its commit is on GitHub, on a branch named from the idempotency key.
 * Whatever is lost after that, a repeat finds the branch and carries on from it.
 */
export async function submit(app: App, sender: Sender, intent: Intent, key?: string): Promise<Submission> {
  const { clone, agent, person } = sender;
  const id = digestOf(clone.repo.id, agent?.name, key ?? randomUUID());
  const earlier = key !== undefined && (await earlierAs(app, clone, id));
  if (earlier) return { id, isRepeat: await repeated(app, sender, earlier, intent) };

  const { commit, report, intent: clean } = await preview(app, sender, intent);
  if (
    !commit ||
    (report.verdict.decision === 'refuse' && !(asksForPerson(intent) && onlyLimitsRefuse(report.verdict)))
  ) {
    const details = { summary: report.summary, reasons: report.verdict.reasons };
    await audit(app, randomUUID(), {
      type: 'refusal',
      repository: clone.repo.fullName,
      id: null,
      pullRequest: null,
      actor: agent?.name ?? person ?? null,
      details,
    });
    return { refused: report };
  }
  const twin = await openTwin(app, sender, id, intent, report);
  if (twin) return { id: twin, isRepeat: true };

  const accepted = {
    id,
    agent: agent?.name ?? null,
    intent: clean,
    base: report.base,
    asked: askedIn(intent),
    parties: person ? [person] : [],
    notes: report.notes,
    command: null,
  };
  const giveBack = await spendAllowance(app, sender, report.verdict.level);
  let head: string;
  try {
    head = await pushProposal(app, clone, accepted, commit.tree, [sender.base.commit]);
  } catch (error) {
    await giveBack();
    // A twin of this request may have won.
    const found = await onGitHub(app, clone, id).catch(() => undefined);
    if (!found) throw error;
    return { id, isRepeat: await repeated(app, sender, found, intent) };
  }
  const final = {
    ...reportOf({ ...report, head, branch: branchOf(id) }, report.facts, report.verdict),
    notes: report.notes,
  };
  return { id, isRepeat: !(await record(app, sender, { ...accepted, commit: head }, final)) };
}

async function earlierAs(app: App, clone: Clone, id: string): Promise<StoredProposal | undefined> {
  const known = await app.store.workItems.get(id);
  // A record takes its id from a branch's name, which anyone can choose, in any repository.
  const isHere = known?.repositoryId === clone.repo.id;
  const earlier = (isHere && known.proposal) || (await onGitHub(app, clone, id));
  if (known && (!isHere || (!earlier && known.number !== null)))
    throw new ProvisoError(
      'conflict',
      'a branch that is not this proposal has taken its id: use another Idempotency-Key',
    );
  return earlier;
}

async function onGitHub(app: App, { mirror }: Clone, id: string): Promise<StoredProposal | undefined> {
  const head = await mirror.branch(branchOf(id));
  const proposal = head && (await proposalOn(app, mirror.repository, head, id));
  if (head && !proposal)
    throw new ProvisoError(
      'conflict',
      `branch \`${branchOf(id)}\` exists and is not this app's: use another Idempotency-Key`,
    );
  return proposal;
}

async function repeated(app: App, sender: Sender, proposal: StoredProposal, intent: Intent): Promise<true> {
  if (proposal.asked !== askedIn(intent))
    throw new ProvisoError(
      'conflict',
      'this Idempotency-Key was used for a different intent: use a new key for a new intent',
    );
  await record(app, sender, proposal, null);
  return true;
}

/** False if the store had it already. */
async function record(
  app: App,
  { clone: { repo } }: Sender,
  proposal: StoredProposal,
  report: Report | null,
): Promise<boolean> {
  const { id } = proposal;
  await auditProposal(app, repo.fullName, proposal, report?.summary);
  return app.store.workItems.add({
    id,
    repositoryId: repo.id,
    repository: repo.fullName,
    branch: branchOf(id),
    proposal,
    report,
    touches: report ? touchesOf(report.facts) : [],
  });
}

export function auditProposal(
  app: App,
  repository: string,
  { id, agent, parties, intent, commit }: StoredProposal,
  summary?: string | null,
): Promise<void> {
  return audit(app, `${id} proposal ${commit}`, {
    type: 'proposal',
    repository,
    id,
    pullRequest: null,
    actor: agent ?? parties[0] ?? null,
    details: { summary, intent, commit },
  });
}

/** An open proposal of the same sender that makes this very change. */
async function openTwin(
  app: App,
  { clone: { repo }, agent }: Sender,
  id: string,
  intent: Intent,
  { facts }: Report,
): Promise<string | undefined> {
  const { workItems } = app.store;
  const effect = (report: Pick<Report, 'facts'> | null): string =>
    JSON.stringify(
      report?.facts.objects.map((object) => [objectKeyOf(object), object.fields, object.omittedFields]),
    );
  const asking = JSON.stringify(intent.changes);
  for (const other of await workItems.overlapping({ id, repositoryId: repo.id }, touchesOf(facts), {
    asking,
  })) {
    const pull = await workItems.get(other.id);
    if (
      !pull?.proposal ||
      pull.withdrawn ||
      pull.proposal.agent !== (agent?.name ?? null) ||
      pull.report?.head !== pull.proposal.commit
    )
      continue;
    // What a rollback means depends on when it is asked, and a restart's time differs however often it is.
    const isRestart = intent.changes.some(({ action }) => action === 'k8s.rollout_restart');
    const saysSame = digestOf(pull.proposal.intent.changes) === digestOf(intent.changes);
    if (saysSame && (isRestart || effect(pull.report) === effect({ facts }))) return pull.id;
  }
  return undefined;
}

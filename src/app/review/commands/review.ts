import { forgetBranchRules } from '../../../github/rules.ts';
import { usageOf } from '../../../model/command.ts';
import { ProvisoError } from '../../../util/errors.ts';
import type { Consent, Footprint } from '../../../model/review.ts';
import { clipped, quoted } from '../../../util/words.ts';
import { isLimit } from '../../../risk/judge.ts';
import { describeApprovers } from '../../../risk/review.ts';
import type { CommandEvent } from '../../../store/events.ts';
import { codesToApprove } from '../../jobs/apply.ts';
import { sightingsOf } from '../decisions.ts';
import type { Visit } from '../../reconcile-context.ts';

export async function recheck(visit: Visit, { login }: CommandEvent): Promise<void> {
  await requireWriter(visit, login);
  forgetBranchRules(visit.repo, visit.remote.baseBranch);
  await measureAgain(visit);
}

export async function plan(visit: Visit, command: CommandEvent): Promise<void> {
  await requireApprover(visit, command.login);
  if (!visit.remote.isFork && !visit.pull.report?.facts.terraform.some(({ runsCode }) => runsCode.length > 0))
    throw new ProvisoError(
      'conflict',
      'this change does not wait for that: only one from a fork, or with new Terraform code, does',
    );
  await record(visit, command, {
    kind: 'plan',
    footprint: cardNamedIn(visit, command, 'plan'),
    reason: null,
  });
  await measureAgain(visit);
}

export async function approve(visit: Visit, command: CommandEvent): Promise<void> {
  await requireApprover(visit, command.login);
  await requireOutsider(visit, command.login);
  if (visit.remote.state === 'merged') return approvePlan(visit, command);
  const footprint = finalCardNamedIn(visit, command, 'approve');
  await record(visit, command, { kind: 'approve', footprint, reason: null });
  await visit.audit(command.key, 'approval', command.login, {
    summary: `by command, of code ${footprint.code}`,
    head: visit.remote.head,
    footprint,
  });
  await measureAgain(visit);
}

async function approvePlan(visit: Visit, { key, login, rest }: CommandEvent): Promise<void> {
  const code = codeIn(rest);
  if (!(await codesToApprove(visit)).includes(code))
    throw new ProvisoError(
      'conflict',
      `the pull request is merged, and no plan with the code ${quoted(clipped(code, 20))} waits for approval`,
    );
  const others = visit.pull.memory.planApprovals.filter((one) => one.login !== login || one.code !== code);
  await visit.remember({ planApprovals: [...others, { login, code }] });
  await visit.audit(key, 'approval', login, { summary: `after the merge, of the plan with code ${code}` });
}

function codeIn(rest: string): string {
  return rest.toLowerCase().replaceAll('`', '').split(/\s/)[0] ?? '';
}

export async function override(visit: Visit, command: CommandEvent): Promise<void> {
  const { login, rest } = command;
  const isRepair = (await visit.rightsOf(login)).isAdmin && visit.actor.kind === 'contributor';
  if (!isRepair) await requireApprover(visit, login);
  if (!isRepair) await requireOutsider(visit, login);
  const footprint = finalCardNamedIn(visit, command, 'override');
  const reason = clipped(rest.replace(/^\S+\s*/, ''), 500);
  if (reason === '')
    throw new ProvisoError(
      'bad-usage',
      `an override needs its reason: ${quoted(`/proviso override ${footprint.code} REASON`)}`,
    );
  const rules = footprint.rules.filter((rule) => isRepair || isLimit(rule));
  if (rules.length === 0) {
    throw new ProvisoError(
      'conflict',
      footprint.rules.length === 0
        ? 'no rule fails'
        : "no limit fails. Only an admin can override anything else, and only on a contributor's change",
    );
  }
  await record(visit, command, { kind: 'override', footprint, reason });
  await visit.audit(command.key, 'override', login, {
    summary: `${rules.join(', ')}: ${reason}`,
    head: visit.remote.head,
    rules,
    reason,
    footprint,
  });
  // What could not be measured a moment ago would only keep a repair waiting.
  if (!rules.includes('facts-unavailable')) await measureAgain(visit);
}

export async function reject(visit: Visit, command: CommandEvent): Promise<void> {
  await requireApprover(visit, command.login);
  if (command.rest === '')
    throw new ProvisoError('bad-usage', `a rejection needs its reason: ${quoted(usageOf('reject'))}`);
  await record(visit, command, { kind: 'reject', footprint: null, reason: clipped(command.rest, 500) });
  if (visit.pull.proposal) await visit.save({ withdrawn: true });
}

export async function requireWriter(visit: Visit, login: string): Promise<void> {
  const { canWrite, isApprover } = await visit.rightsOf(login);
  if (!canWrite && !isApprover)
    throw new ProvisoError('forbidden', 'that takes write access to the repository');
}

async function requireApprover(visit: Visit, login: string): Promise<void> {
  if (!(await visit.rightsOf(login)).isApprover)
    throw new ProvisoError('forbidden', `that is for ${describeApprovers(visit.config.policy.approvals)}`);
}

async function requireOutsider(visit: Visit, login: string): Promise<void> {
  if (visit.config.policy.approvals.allowSelfApproval || !(await visit.isParty(login))) return;
  throw new ProvisoError(
    'forbidden',
    'they wrote, revised or pushed this change, so someone else must judge it',
  );
}

/** The footprint that was on the card when the comment was written, if the comment names its code. */
function cardNamedIn(
  visit: Visit,
  { rest, commentId }: CommandEvent,
  name: 'plan' | 'approve' | 'override',
): Footprint {
  const code = codeIn(rest);
  const footprint = sightingsOf(visit).findLast(({ afterComment }) => afterComment < commentId)?.footprint;
  if (code === '')
    throw new ProvisoError('bad-usage', `give the code that is on the card: ${quoted(usageOf(name))}`);
  if (footprint?.code === code) return footprint;
  throw new ProvisoError(
    'conflict',
    `${quoted(clipped(code, 20))} is not the code of the present card. Read the card again, and use the code on it`,
  );
}

function finalCardNamedIn(visit: Visit, command: CommandEvent, name: 'approve' | 'override'): Footprint {
  const footprint = cardNamedIn(visit, command, name);
  if (footprint.isFinal) return footprint;
  throw new ProvisoError(
    'conflict',
    "the dry-run's facts were not on the card yet. Read them when they are, and say it again",
  );
}

/** A person's latest word of each kind is the one that counts, so saying it twice changes nothing. */
async function record(
  visit: Visit,
  { login, commentId }: CommandEvent,
  said: Pick<Consent, 'kind' | 'footprint' | 'reason'>,
): Promise<void> {
  // Webhooks may come in any order, and the ids of comments tell the true one.
  const all = [
    ...visit.pull.memory.consents,
    { ...said, login, commentId, head: visit.remote.head, base: visit.pull.report?.base },
  ].toSorted((a, b) => (a.commentId ?? 0) - (b.commentId ?? 0));
  const consents = all.filter(
    (one) => one === all.findLast((other) => other.login === one.login && other.kind === one.kind),
  );
  await visit.remember({ consents });
}

async function measureAgain(visit: Visit): Promise<void> {
  await visit.app.store.pullRequests.askForRecheck(visit.pull.id);
  visit.pull = { ...visit.pull, rechecks: visit.pull.rechecks + 1 };
}

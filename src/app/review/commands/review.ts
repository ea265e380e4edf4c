import { forgetBranchRules } from '../../../github/rules.ts';
import { usageOf } from '../../../model/command.ts';
import { ProvisoError } from '../../../util/errors.ts';
import type { ReviewDecision, ApprovedScope } from '../../../model/review.ts';
import { clipped, quoted } from '../../../util/words.ts';
import { isLimit } from '../../../risk/judge.ts';
import { describeApprovers } from '../../../risk/review.ts';
import type { CommandEvent } from '../../../store/events.ts';
import { codesToApprove } from '../../jobs/apply.ts';
import { cardRevisionsOf } from '../decisions.ts';
import type { ReconcileContext } from '../../reconcile-context.ts';

export async function recheck(context: ReconcileContext, { login }: CommandEvent): Promise<void> {
  await requireWriter(context, login);
  forgetBranchRules(context.repo, context.remote.baseBranch);
  await measureAgain(context);
}

export async function plan(context: ReconcileContext, command: CommandEvent): Promise<void> {
  await requireApprover(context, command.login);
  if (
    !context.remote.isFork &&
    !context.pull.report?.facts.terraform.some(({ runsCode }) => runsCode.length > 0)
  )
    throw new ProvisoError(
      'conflict',
      'this change does not wait for that: only one from a fork, or with new Terraform code, does',
    );
  await record(context, command, {
    kind: 'plan',
    footprint: cardNamedIn(context, command, 'plan'),
    reason: null,
  });
  await measureAgain(context);
}

export async function approve(context: ReconcileContext, command: CommandEvent): Promise<void> {
  await requireApprover(context, command.login);
  await requireOutsider(context, command.login);
  if (context.remote.state === 'merged') return approvePlan(context, command);
  const footprint = finalCardNamedIn(context, command, 'approve');
  await record(context, command, { kind: 'approve', footprint, reason: null });
  await context.audit(command.key, 'approval', command.login, {
    summary: `by command, of code ${footprint.code}`,
    head: context.remote.head,
    footprint,
  });
  await measureAgain(context);
}

async function approvePlan(context: ReconcileContext, { key, login, rest }: CommandEvent): Promise<void> {
  const code = codeIn(rest);
  if (!(await codesToApprove(context)).includes(code))
    throw new ProvisoError(
      'conflict',
      `the pull request is merged, and no plan with the code ${quoted(clipped(code, 20))} waits for approval`,
    );
  const others = context.pull.memory.planApprovals.filter((one) => one.login !== login || one.code !== code);
  await context.remember({ planApprovals: [...others, { login, code }] });
  await context.audit(key, 'approval', login, { summary: `after the merge, of the plan with code ${code}` });
}

function codeIn(rest: string): string {
  return rest.toLowerCase().replaceAll('`', '').split(/\s/)[0] ?? '';
}

export async function override(context: ReconcileContext, command: CommandEvent): Promise<void> {
  const { login, rest } = command;
  const isRepair = (await context.rightsOf(login)).isAdmin && context.actor.kind === 'contributor';
  if (!isRepair) await requireApprover(context, login);
  if (!isRepair) await requireOutsider(context, login);
  const footprint = finalCardNamedIn(context, command, 'override');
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
  await record(context, command, { kind: 'override', footprint, reason });
  await context.audit(command.key, 'override', login, {
    summary: `${rules.join(', ')}: ${reason}`,
    head: context.remote.head,
    rules,
    reason,
    footprint,
  });
  // What could not be measured a moment ago would only keep a repair waiting.
  if (!rules.includes('facts-unavailable')) await measureAgain(context);
}

export async function reject(context: ReconcileContext, command: CommandEvent): Promise<void> {
  await requireApprover(context, command.login);
  if (command.rest === '')
    throw new ProvisoError('bad-usage', `a rejection needs its reason: ${quoted(usageOf('reject'))}`);
  await record(context, command, { kind: 'reject', footprint: null, reason: clipped(command.rest, 500) });
  if (context.pull.proposal) await context.save({ withdrawn: true });
}

export async function requireWriter(context: ReconcileContext, login: string): Promise<void> {
  const { canWrite, isApprover } = await context.rightsOf(login);
  if (!canWrite && !isApprover)
    throw new ProvisoError('forbidden', 'that takes write access to the repository');
}

async function requireApprover(context: ReconcileContext, login: string): Promise<void> {
  if (!(await context.rightsOf(login)).isApprover)
    throw new ProvisoError('forbidden', `that is for ${describeApprovers(context.config.policy.approvals)}`);
}

async function requireOutsider(context: ReconcileContext, login: string): Promise<void> {
  if (context.config.policy.approvals.allowSelfApproval || !(await context.isParty(login))) return;
  throw new ProvisoError(
    'forbidden',
    'they wrote, revised or pushed this change, so someone else must judge it',
  );
}

/** The footprint that was on the card when the comment was written, if the comment names its code. */
function cardNamedIn(
  context: ReconcileContext,
  { rest, commentId }: CommandEvent,
  name: 'plan' | 'approve' | 'override',
): ApprovedScope {
  const code = codeIn(rest);
  const footprint = cardRevisionsOf(context).findLast(
    ({ afterComment }) => afterComment < commentId,
  )?.footprint;
  if (code === '')
    throw new ProvisoError('bad-usage', `give the code that is on the card: ${quoted(usageOf(name))}`);
  if (footprint?.code === code) return footprint;
  throw new ProvisoError(
    'conflict',
    `${quoted(clipped(code, 20))} is not the code of the present card. Read the card again, and use the code on it`,
  );
}

function finalCardNamedIn(
  context: ReconcileContext,
  command: CommandEvent,
  name: 'approve' | 'override',
): ApprovedScope {
  const footprint = cardNamedIn(context, command, name);
  if (footprint.isFinal) return footprint;
  throw new ProvisoError(
    'conflict',
    "the dry-run's facts were not on the card yet. Read them when they are, and say it again",
  );
}

/** A person's latest word of each kind is the one that counts, so saying it twice changes nothing. */
async function record(
  context: ReconcileContext,
  { login, commentId }: CommandEvent,
  said: Pick<ReviewDecision, 'kind' | 'footprint' | 'reason'>,
): Promise<void> {
  // Webhooks may come in any order, and the ids of comments tell the true one.
  const all = [
    ...context.pull.memory.consents,
    { ...said, login, commentId, head: context.remote.head, base: context.pull.report?.base },
  ].toSorted((a, b) => (a.commentId ?? 0) - (b.commentId ?? 0));
  const consents = all.filter(
    (one) => one === all.findLast((other) => other.login === one.login && other.kind === one.kind),
  );
  await context.remember({ consents });
}

async function measureAgain(context: ReconcileContext): Promise<void> {
  await context.app.store.workItems.askForRecheck(context.pull.id);
  context.pull = { ...context.pull, rechecks: context.pull.rechecks + 1 };
}

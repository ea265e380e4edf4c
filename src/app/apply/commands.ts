import type { ApprovedScope, PlanDecision } from '../../model/review.ts';
import type { CommandEvent } from '../../store/events.ts';
import { ProvisoError } from '../../util/errors.ts';
import { clipped, distinct, quoted } from '../../util/words.ts';
import type { PullRequestContext } from '../pull-request/context.ts';
import { codeIn, readOverride } from '../review/commands/review.ts';
import { requireIndependentApprover } from '../review/commands/rights.ts';
import { decideApply, plansToApply } from './decision.ts';
import { latestApplyJob } from './reconcile.ts';

/** `/proviso approve` after the merge, of a plan that was held back. */
export async function approvePlan(context: PullRequestContext, command: CommandEvent): Promise<void> {
  const { key, login } = command;
  await requireIndependentApprover(context, login);
  const { code } = await heldPlanNamedIn(context, command);
  await recordPlanDecision(context, { kind: 'approve', login, code, rules: [], reason: null });
  await context.audit(key, 'approval', login, { summary: `after the merge, of the plan with code ${code}` });
}

/** `/proviso override` after the merge. It takes the same rights as before it. */
export async function overridePlan(context: PullRequestContext, command: CommandEvent): Promise<void> {
  const { key, login } = command;
  const { scope, rules, reason } = await readOverride(context, command, () =>
    heldPlanNamedIn(context, command),
  );
  await recordPlanDecision(context, {
    kind: 'override',
    login,
    code: scope.code,
    rules: scope.rules,
    reason,
  });
  const summary = `${rules.join(', ')}: ${reason}`;
  await context.audit(key, 'override', login, { summary, head: context.head, rules, reason, scope });
}

async function heldPlanNamedIn(context: PullRequestContext, command: CommandEvent): Promise<ApprovedScope> {
  const code = codeIn(command);
  for (const { workspace } of plansToApply(context.item)) {
    const job = await latestApplyJob(context, workspace);
    const held =
      job?.result?.outcome === 'differs' && (await decideApply(context, job.subject, job.result.plan));
    if (held && held.scope.code === code) return held.scope;
  }
  throw new ProvisoError(
    'conflict',
    `the pull request is merged, and no plan with the code ${quoted(clipped(code, 20))} waits for approval`,
  );
}

function recordPlanDecision(context: PullRequestContext, decision: PlanDecision): Promise<void> {
  const { afterMerge } = context.item;
  const others = afterMerge.planDecisions.filter(
    ({ kind, login, code }) => kind !== decision.kind || login !== decision.login || code !== decision.code,
  );
  const requestedPlans = distinct([...afterMerge.requestedPlans, decision.code]);
  return context.save({
    afterMerge: { ...afterMerge, planDecisions: [...others, decision], requestedPlans },
  });
}

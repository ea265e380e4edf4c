import { forgetBranchRules } from '../../github/rules.ts';
import type { CommandName } from '../../model/command.ts';
import type { CommandEvent } from '../../store/events.ts';
import { ProvisoError } from '../../util/errors.ts';
import { approvePlan, overridePlan } from '../apply/commands.ts';
import { plansToApply } from '../apply/decision.ts';
import { explain, help } from '../review/commands/explain.ts';
import { approve, override, recordDecision, reject, scopeNamedIn } from '../review/commands/review.ts';
import { requireApprover, requireWriter } from '../review/commands/rights.ts';
import type { Handler } from '../review/commands/run.ts';
import { rebase, revert, revise } from './change-commands.ts';
import type { PullRequestContext } from './context.ts';

type Handlers = Partial<Record<CommandName, Handler<PullRequestContext>>>;

const AT_ANY_TIME = { help, explain, revert };
const WHILE_OPEN: Required<Handlers> = {
  ...AT_ANY_TIME,
  recheck,
  plan,
  approve,
  override,
  reject,
  revise,
  rebase,
};
const WHILE_APPLYING: Handlers = { ...AT_ANY_TIME, recheck, approve: approvePlan, override: overridePlan };

export function pullRequestHandler(
  { item, remote }: PullRequestContext,
  name: CommandName,
): Handler<PullRequestContext> {
  const isApplying = remote.state === 'merged' && plansToApply(item).length > 0;
  const handlers: Handlers = remote.state === 'open' ? WHILE_OPEN : isApplying ? WHILE_APPLYING : AT_ANY_TIME;
  const handler = handlers[name];
  if (!handler) throw new ProvisoError('conflict', `the pull request is ${remote.state}`);
  return handler;
}

async function recheck(context: PullRequestContext, { login }: CommandEvent): Promise<void> {
  await requireWriter(context, login);
  forgetBranchRules(context.repo, context.remote.baseBranch);
  await context.measureAgain();
}

async function plan(context: PullRequestContext, command: CommandEvent): Promise<void> {
  await requireApprover(context, command.login);
  const runsNewCode = context.item.report?.facts.terraform.some(({ runsCode }) => runsCode.length > 0);
  if (!context.remote.isFork && !runsNewCode)
    throw new ProvisoError(
      'conflict',
      'this change does not wait for that: only one from a fork, or with new Terraform code, does',
    );
  await recordDecision(context, command, {
    kind: 'plan',
    scope: scopeNamedIn(context, command, 'plan'),
    reason: null,
  });
  await context.measureAgain();
}

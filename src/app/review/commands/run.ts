import { prose } from '../../../card/inert.ts';
import { pushesTo } from '../../../github/pushes.ts';
import { commandList, type CommandName, COMMANDS, isCommandName, usageOf } from '../../../model/command.ts';
import { attempt, ProvisoError } from '../../../util/errors.ts';
import type { ActionErrand } from '../../../model/ticket.ts';
import { clipped, listed, nearest, quoted } from '../../../util/words.ts';
import { RULES } from '../../../risk/judge.ts';
import type { CommandEvent } from '../../../store/events.ts';
import { plansToApply } from '../../jobs/apply.ts';
import { rebase, revert, revise } from './change.ts';
import { approve, override, plan, recheck, reject } from './review.ts';
import type { ReconcileContext } from '../../reconcile-context.ts';

/** Gives the lines of a reply, if there is something to say that the card will not. A ProvisoError is a refusal. */
type Handler = (context: ReconcileContext, command: CommandEvent) => Promise<string[] | void>;

const HANDLERS: Record<CommandName, Handler> = {
  help,
  explain,
  recheck,
  plan,
  approve,
  override,
  reject,
  revise,
  rebase,
  revert,
};
const AT_ANY_TIME = new Set<CommandName>(['help', 'explain', 'revert']);

// Anyone can comment on a public repository, and every answer spends some of GitHub's hourly allowance.
const MOST_ANSWERS_TO_A_READER = 5;

/** Runs the commands that have not been run, in the order in which they were written. Each may run twice. */
export async function runCommands(context: ReconcileContext): Promise<void> {
  const { events } = context.app.store;
  const commands = context.events.flatMap(({ key, event, isBegun, isHandled }) =>
    event.type === 'command' ? [{ ...event, key, isBegun, isHandled }] : [],
  );
  const begun = new Set(commands.filter(({ isBegun }) => isBegun).map(({ commentId }) => commentId));
  for (const [index, command] of commands.entries()) {
    if (command.isHandled) continue;
    const { canWrite, isApprover } = await context.rightsOf(command.login);
    const earlier = commands.slice(0, index).filter(({ login }) => login === command.login).length;
    if (canWrite || isApprover || earlier < MOST_ANSWERS_TO_A_READER) {
      // GitHub shows that it was run, and the store does not: the store has been lost since, or restored.
      if (!begun.has(command.commentId) && (await context.thread.hasTakenUp(command.commentId))) {
        await restoreRejection(context, command, commands.slice(index + 1));
      } else {
        await events.markBegun(context.pull.id, command.commentId);
        begun.add(command.commentId);
        await run(context, command).catch((error: unknown) =>
          heedRejections(context, commands.slice(index), error),
        );
      }
    }
    await events.markHandled(context.pull.id, command.key);
  }
}

/** A rejection takes effect although GitHub takes no reaction or reply just now. */
async function heedRejections(
  context: ReconcileContext,
  waiting: CommandEvent[],
  error: unknown,
): Promise<never> {
  if (context.remote.state === 'open' && !context.pull.errand)
    for (const command of waiting)
      if (command.name === 'reject' && !command.isEdited) await attempt(reject(context, command));
  throw error;
}

/** An approval is asked for again after a loss of the store, but a rejection stands until it is taken back or the next push, even if its comment has been edited since. */
async function restoreRejection(
  context: ReconcileContext,
  command: CommandEvent,
  later: CommandEvent[],
): Promise<void> {
  const { name, login, commentId } = command;
  if (name !== 'reject' || context.remote.state !== 'open') return;
  if (later.some((other) => other.name === 'approve' && other.login === login && !other.isEdited)) return;
  const said = (await context.thread.all()).find(({ id }) => id === commentId)?.created_at ?? '';
  const [last] = context.remote.branch === '' ? [] : await pushesTo(context.repo, context.remote.branch);
  if (last && last.at > Date.parse(said)) return;
  const refusal = await attempt(reject(context, command));
  if (refusal instanceof ProvisoError && refusal.retryAfterSeconds !== undefined) throw refusal;
}

async function run(context: ReconcileContext, command: CommandEvent): Promise<void> {
  const { key, name, rest, login, commentId } = command;
  await context.thread.acknowledge(commentId);
  const result = await attempt(handle(context, command));
  if (result instanceof ProvisoError && result.retryAfterSeconds !== undefined) throw result;
  const refusal = result instanceof ProvisoError ? result.message : null;
  await context.audit(key, 'command', login, { summary: `${name} ${rest}`.trim(), refusal });
  const lines =
    result instanceof ProvisoError
      ? [`Nothing was done for ${quoted(login)}: ${result.message.replace(/[.?]?$/, (end) => end || '.')}`]
      : (result ?? []);
  if (lines.length === 0) return;
  // A number alone is Proviso's own, and may link to its pull request.
  const markdown = lines.map((line) =>
    prose(clipped(line, 2000)).replace(/^Opened pull request (\d+)/, 'Opened #$1'),
  );
  await context.thread.publish(
    `reply ${key}`,
    markdown.length === 1 ? markdown.join('') : markdown.map((line) => `- ${line}`).join('\n'),
  );
}

async function handle(context: ReconcileContext, command: CommandEvent): Promise<string[] | void> {
  const { name, isEdited } = command;
  if (isEdited)
    throw new ProvisoError(
      'conflict',
      'the comment was edited before Proviso read it, which anyone with write access can do. Say it in a new comment',
    );
  if (!isCommandName(name)) {
    const [guess = 'help'] = nearest(name, Object.keys(COMMANDS), 1).filter(isCommandName);
    throw new ProvisoError(
      'bad-usage',
      `there is no command ${quoted(clipped(name, 40))}. Did you mean ${quoted(usageOf(guess))}?`,
    );
  }
  if (context.pull.errand?.kind === 'action') assertFitsTicket(name, context.pull.errand);
  const isForApply =
    context.remote.state === 'merged' &&
    plansToApply(context.pull).length > 0 &&
    (name === 'approve' || name === 'recheck');
  if (context.remote.state !== 'open' && !AT_ANY_TIME.has(name) && !isForApply)
    throw new ProvisoError('conflict', `the pull request is ${context.remote.state}`);
  return HANDLERS[name](context, command);
}

function assertFitsTicket(name: CommandName, { state, expiresAt }: ActionErrand): void {
  if (name === 'help' || name === 'explain' || (name === 'reject' && state === 'running')) return;
  if (name !== 'approve' && name !== 'override' && name !== 'reject')
    throw new ProvisoError('bad-usage', 'a ticket takes `approve`, `override`, `reject` and `explain`');
  if (state !== 'pending_approval')
    throw new ProvisoError('conflict', `the ticket's state is ${quoted(state)}`);
  if (Date.parse(expiresAt) <= Date.now()) throw new ProvisoError('conflict', 'the ticket has expired');
}

async function help(): Promise<string[]> {
  return commandList();
}

async function explain({ pull, config }: ReconcileContext, { rest }: CommandEvent): Promise<string[]> {
  const purposes = new Map([
    ...RULES.map(({ name, purpose }) => [name, purpose] as const),
    ['rejected', 'An approver said no.'],
    ...config.policy.rules.map(
      ({ name, when }) => [name, `It is the team's own, and fails when ${quoted(when)}`] as const,
    ),
  ]);
  const reasons = pull.report?.verdict.reasons ?? [];
  const asked = rest.replaceAll('`', '');
  if (asked !== '' && !purposes.has(asked)) {
    throw new ProvisoError(
      'bad-usage',
      `there is no rule ${quoted(clipped(asked, 40))}. Did you mean ${listed(nearest(asked, purposes.keys(), 2).map(quoted), 2, 'or')}?`,
    );
  }
  const rules = asked === '' ? [...new Set(reasons.map(({ rule }) => rule))] : [asked];
  const lines = rules.map((rule) => {
    const own = reasons
      .filter((reason) => reason.rule === rule)
      .slice(0, 3)
      .map(({ message, remedy }) => `${message} ${remedy}`);
    return `${quoted(rule)}: ${purposes.get(rule) ?? ''} ${own.length > 0 ? `Here: ${own.join(' ')}` : 'It does not fail here.'}`;
  });
  return lines.length > 0
    ? lines
    : [`No rule fails${pull.report ? `, and the change is ${pull.report.verdict.level}` : ' so far'}.`];
}

import { commandList } from '../../../model/command.ts';
import type { Reason } from '../../../model/verdict.ts';
import { RULES, teamRuleName } from '../../../risk/judge.ts';
import type { CommandEvent } from '../../../store/events.ts';
import { ProvisoError } from '../../../util/errors.ts';
import { clipped, listed, nearest, quoted } from '../../../util/words.ts';
import type { ReviewContext } from '../context.ts';

export async function help(): Promise<string[]> {
  return commandList();
}

export async function explain(
  { item, config }: ReviewContext,
  { rest }: CommandEvent,
  reasons: readonly Reason[] = item.report?.verdict.reasons ?? [],
): Promise<string[]> {
  const purposes = new Map([
    ...RULES.map(({ name, purpose }) => [name, purpose] as const),
    ['rejected', 'An approver said no.'],
    ...config.policy.rules.map(
      ({ name, when }) =>
        [teamRuleName(name), `It is the team's own, and fails when ${quoted(when)}`] as const,
    ),
  ]);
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
    : [`No rule fails${item.report ? `, and the change is ${item.report.verdict.level}` : ' so far'}.`];
}

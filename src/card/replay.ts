import type { CauseTally, Coverage, Replay, ReplayedCommit, ReplaySummary } from '../model/replay.ts';
import { count } from '../util/words.ts';
import { cardOf, EFFECTS } from './card.ts';
import { oneLine, visible } from './inert.ts';

export const VERDICT_WORDS = { allow: 'allow', 'needs-approval': 'needs approval', refuse: 'refuse' };

export const COVERAGE_WORDS: Record<Coverage, string> = {
  whole: 'whole',
  excused: 'whole but for what Git cannot tell',
  partial: 'partly unknown',
  nothing: 'nothing deployed changes',
  failed: 'could not be checked',
};

export function verdictWords({ report }: ReplayedCommit): string {
  return report ? VERDICT_WORDS[report.verdict.decision] : 'no card';
}

/** What the commit does, in the words of its card's first line. */
export function gistOf({ report, error }: ReplayedCommit): string {
  return report ? cardOf(report).heading.join(' · ') : (error?.message ?? '');
}

export function headline({ cards, commits }: ReplaySummary): string {
  const [whole, deploying] = [cards.whole + cards.excused, commits - cards.nothing];
  if (deploying === 0) return 'No commit changes what is deployed.';
  const share = Math.floor((100 * whole) / deploying);
  return `Whole cards: ${whole} of the ${count(deploying, 'commit')} that may change what is deployed (${share}%).`;
}

export function causeTitle({ code, commits, excusable }: CauseTally): string {
  return `${code}, in ${count(commits.length, 'commit')}${excusable ? ' (their cards still count as whole)' : ''}`;
}

/** Cells in columns. The last is not padded, so that it may be long. */
export function inColumns(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(plain));
  const width = (column: number): number =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0);
  const widths = cells[0]?.slice(0, -1).map((_, column) => width(column)) ?? [];
  return cells.map((row) =>
    `  ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ')}`.trimEnd(),
  );
}

function plain(text: string): string {
  return oneLine(text).replaceAll('`', '');
}

export function replayAsText({ repository, seconds, notes, summary, commits }: Replay): string {
  const counts = <Key extends string>(amounts: Record<Key, number>, words: Record<Key, string>): string[] =>
    inColumns(
      Object.entries<number>(amounts).flatMap(([key, amount]) =>
        amount > 0 ? [[String(amount), new Map(Object.entries<string>(words)).get(key) ?? key]] : [],
      ),
    );
  const sections = {
    Commits: inColumns(
      commits.map((one) => [
        one.sha.slice(0, 9),
        one.committedAt.slice(0, 10),
        verdictWords(one),
        one.coverage,
        `${one.subject} — ${gistOf(one)}`,
      ]),
    ),
    'By verdict': counts(summary.verdicts, VERDICT_WORDS),
    'By card': counts(summary.cards, COVERAGE_WORDS),
    'By rule': inColumns(
      summary.rules.map(({ commits: all, rule, effect, example }) => [
        String(all.length),
        `${rule} (${EFFECTS[effect]})`,
        `Latest: ${example}`,
      ]),
    ),
    'By cause of unknowns': summary.unknown.flatMap((cause) => [
      `  ${causeTitle(cause)}`,
      ...cause.examples.map((example) => `    ${plain(example)}`),
      `    Remedy: ${plain(cause.remedy)}`,
      ...(cause.configuration?.trimEnd().split('\n') ?? []).map((line) => `      ${visible(line)}`),
    ]),
  };
  return [
    ...Object.entries(sections).flatMap(([title, lines]) =>
      lines.length > 0 ? [[title, ...lines].join('\n')] : [],
    ),
    [
      `Replayed ${count(summary.commits, 'commit')} of ${plain(repository)} from Git alone, in ${seconds} s.`,
      headline(summary),
      ...notes.map(plain),
    ].join('\n'),
  ].join('\n\n');
}

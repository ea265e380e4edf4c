import type { CauseTally, Coverage, Replay, ReplayedCommit, ReplaySummary } from '../../model/replay.ts';
import { count, quoted } from '../../util/words.ts';
import { cardOf } from '../card.ts';

export const VERDICT_WORDS = { allow: 'allow', 'needs-approval': 'needs approval', refuse: 'refuse' };

export const COVERAGE_WORDS: Record<Coverage, string> = {
  whole: 'whole',
  excused: 'whole, but for what is not fetched, encrypted or not modelled',
  partial: 'partly unknown',
  nothing: 'nothing that is deployed changes',
  failed: 'could not be checked',
};

/** The counts that are not zero, each with its words. */
export function sharesOf(
  amounts: Record<string, number>,
  words: Record<string, string>,
): { key: string; amount: number; words: string }[] {
  return Object.entries(amounts).flatMap(([key, amount]) =>
    amount > 0 ? [{ key, amount, words: words[key] ?? key }] : [],
  );
}

export function verdictWords({ report }: ReplayedCommit): string {
  return report ? VERDICT_WORDS[report.verdict.decision] : 'no card';
}

/** What the commit does, in the words of its card's first line. */
export function gistOf({ report, error }: ReplayedCommit): string {
  return report ? cardOf(report).heading.join(' · ') : (error?.message ?? '');
}

export function provenance({ summary, repository, seconds }: Replay): string {
  return `Replayed ${count(summary.commits, 'commit')} of ${quoted(repository)} from Git alone, in ${seconds} s.`;
}

export function headline({ cards, commits }: ReplaySummary): string {
  const [whole, deploying] = [cards.whole + cards.excused, commits - cards.nothing];
  if (deploying === 0) return 'No commit changes what is deployed.';
  const share = Math.floor((100 * whole) / deploying);
  return `Whole cards: ${whole} of the ${count(deploying, 'commit')} that may change what is deployed (${share}%).`;
}

export function causeTitle({ code, commits, excusable }: CauseTally): string {
  return `${quoted(code)}, in ${count(commits.length, 'commit')}${excusable ? ' (a card is whole despite this)' : ''}`;
}

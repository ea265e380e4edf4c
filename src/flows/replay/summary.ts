import type { Gap } from '../../model/facts.ts';
import type { CauseTally, Coverage, ReplayedCommit, ReplaySummary, RuleTally } from '../../model/replay.ts';
import type { Report } from '../../model/report.ts';
import { distinct, quoted } from '../../util/words.ts';
import { type Cause, mendFor } from './mends.ts';

/** No configuration could tell these from Git alone. */
const EXCUSABLE = new Set(['not-fetched', 'encrypted', 'not-modelled']);
const MOST_EXAMPLES = 3;

function causesIn({ facts }: Report): Cause[] {
  return [
    ...facts.unavailable.map(({ subject, reason }) => ({ code: 'unavailable', subject, reason })),
    ...facts.unknown.map((gap: Gap & { code?: string }) => ({ ...gap, code: gap.code ?? 'other' })),
    ...facts.terraform.map(({ workspace }) => ({
      code: 'not-planned',
      subject: `Workspace ${quoted(workspace)}`,
      reason: 'a replay runs no plan',
    })),
  ];
}

export function coverageOf(report: Report): Coverage {
  const causes = causesIn(report);
  if (causes.length === 0) return report.facts.objects.length === 0 ? 'nothing' : 'whole';
  return causes.every(({ code }) => EXCUSABLE.has(code)) ? 'excused' : 'partial';
}

export function summaryOf(commits: readonly ReplayedCommit[]): ReplaySummary {
  const verdicts = { allow: 0, 'needs-approval': 0, refuse: 0 };
  const cards = { whole: 0, excused: 0, partial: 0, nothing: 0, failed: 0 };
  for (const { report, coverage } of commits) {
    if (report) verdicts[report.verdict.decision]++;
    cards[coverage]++;
  }
  const reports = commits.flatMap(({ report }) => report ?? []);
  return { commits: commits.length, verdicts, cards, rules: byRule(reports), unknown: byCause(reports) };
}

function byRule(reports: Report[]): RuleTally[] {
  const reasons = reports.flatMap(({ head, verdict }) => verdict.reasons.map((one) => ({ ...one, head })));
  return tally(
    reasons,
    ({ rule, effect }) => `${rule} ${effect}`,
    ({ rule, effect, message }) => ({ rule, effect, example: message }),
  );
}

function byCause(reports: Report[]): CauseTally[] {
  const causes = reports.flatMap((report) => causesIn(report).map((one) => ({ ...one, head: report.head })));
  return tally(
    causes,
    ({ code }) => code,
    ({ code }, all) => ({
      code,
      excusable: EXCUSABLE.has(code),
      examples: [...new Map(all.toReversed().map((one) => [one.reason, one])).values()]
        .slice(-MOST_EXAMPLES)
        .map(({ subject, reason }) => `${subject}: ${reason}`),
      ...mendFor(code, all),
    }),
  );
}

/** One entry for each key, with the commits that it is in. The most common comes first. */
function tally<Item extends { head: string }, Entry>(
  items: Item[],
  keyOf: (item: Item) => string,
  describe: (first: Item, all: Item[]) => Entry,
): (Entry & { commits: string[] })[] {
  return [...Map.groupBy(items, keyOf).values()]
    .flatMap((all) =>
      all[0] ? [{ ...describe(all[0], all), commits: distinct(all.map(({ head }) => head)) }] : [],
    )
    .toSorted((a, b) => b.commits.length - a.commits.length);
}

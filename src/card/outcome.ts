import { pathName } from '../kube/object.ts';
import type { Outcome } from '../model/outcome.ts';
import { clipped, describeDuration, quoted } from '../util/words.ts';
import { prose } from './inert.ts';

const MOST_LINES = 20;

const CHECK_NOTES = {
  passed: [],
  expired: ['It was merged after its facts had expired.'],
  bypassed: ['It was merged without a passing check.'],
};

/** One sentence for the log and the first line of the comment. */
export function outcomeSummary({ progress, isOverdue }: Outcome): { word: string; sentence: string } {
  const total = (key: 'predicted' | 'observed'): string =>
    progress?.workloads.some((one) => one[key] === null)
      ? 'unknown'
      : String(progress?.workloads.reduce((sum, one) => sum + (one[key] ?? 0), 0));
  const [cause = ''] = progress?.causes ?? [];
  switch (progress?.state) {
    case 'healthy':
      return {
        word: 'APPLIED',
        sentence:
          progress.workloads.length === 0
            ? 'It is applied. It was to move no pods, so none were watched.'
            : `It is applied and healthy. Pods: predicted ${total('predicted')}, observed ${total('observed')}.`,
      };
    case 'failed':
      return { word: 'FAILED', sentence: cause };
    case 'rolling-out':
      return {
        word: isOverdue ? 'FAILED' : 'ROLLING OUT',
        sentence: `It was applied, and did not become healthy in time. ${cause}`,
      };
    case 'not-applied':
      return { word: 'NOT APPLIED', sentence: cause };
    default:
      return { word: 'NOT KNOWN', sentence: `Proviso could not follow it. ${cause}` };
  }
}

/** How the merge and the sync stood to the facts on the card. */
export function outcomeNotes({ prediction, check, isLate, seenAppliedAt }: Outcome): string[] {
  const delay = (Date.parse(seenAppliedAt ?? '') - Date.parse(prediction.mergedAt)) / 1000;
  return [
    ...CHECK_NOTES[check],
    ...(isLate
      ? [`It was synced ${describeDuration(delay)} after the merge, so the card's facts were old by then.`]
      : []),
  ];
}

export function outcomeAsMarkdown(outcome: Outcome): string {
  const { progress, prediction } = outcome;
  const { word, sentence } = outcomeSummary(outcome);
  const workloads = progress && progress.workloads.length > 1 ? progress.workloads : [];
  const lines = [
    ...outcomeNotes(outcome),
    ...(progress?.causes.slice(1) ?? []),
    ...workloads.map(
      (one) =>
        `${quoted(pathName(one))}: predicted ${one.predicted ?? 'unknown'}, observed ${one.observed ?? 'unknown'}`,
    ),
  ];
  return [
    `**${word}** · merge \`${prediction.commit.slice(0, 7)}\`<br>${prose(clipped(sentence, 1000))}`,
    ...(lines.length > 0
      ? [
          lines
            .slice(0, MOST_LINES)
            .map((line) => `- ${prose(clipped(line, 600))}`)
            .join('\n'),
        ]
      : []),
    ...(word === 'FAILED'
      ? ['To propose the opposite change, comment `/proviso revert`. Proviso reverts nothing unasked.']
      : []),
  ].join('\n\n');
}

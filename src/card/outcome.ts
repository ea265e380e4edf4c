import { objectKeyOf } from '../kube/fact-keys.ts';
import { pathName } from '../kube/object.ts';
import type { MetricOutcome } from '../model/expectation.ts';
import { accuracyFor, accuracyOf, type ObservedWorkload, type Outcome } from '../model/outcome.ts';
import { atMost, clipped, count, describeDuration, describeTime, quoted } from '../util/words.ts';
import { prose } from './inert.ts';

const MOST_LINES = 20;

const CHECK_NOTES = {
  passed: [],
  expired: ['It was merged after its facts had expired.'],
  bypassed: ['It was merged without a passing check.'],
};

/** What the log and a notification say. */
export function outcomeHeadlines(outcome: Outcome): { word: string; sentences: string[] } {
  const { word, sentence } = outcomeSummary(outcome);
  const metric = outcome.metric ? [metricSentence(outcome.metric)] : [];
  return { word, sentences: [sentence, ...metric, ...outcomeNotes(outcome)] };
}

function metricSentence({ state, query, bound, atMerge, latest, until, cause }: MetricOutcome): string {
  const figure = (value: number | null): string =>
    value === null ? 'unknown' : String(Number(value.toPrecision(4)));
  const values = `${quoted(query)} was ${figure(atMerge)} at the merge and is ${figure(latest)}, and was expected ${bound}.`;
  const sentences = {
    watching: `Proviso watches until ${describeTime(until)} whether ${quoted(query)} stays ${bound}.`,
    recovered: `The metric recovered: ${values}`,
    unaffected: `The metric was within its bound before the change too: ${values}`,
    'not-recovered': `The metric did not recover: ${values}`,
    unknown: `Whether ${quoted(query)} is ${bound} is not known: ${cause}.`,
  };
  return sentences[state];
}

function outcomeSummary(outcome: Outcome): { word: string; sentence: string } {
  const { progress, isOverdue } = outcome;
  const [cause = ''] = progress?.causes ?? [];
  switch (progress?.state) {
    case 'healthy':
      return { word: 'APPLIED', sentence: appliedSentence(outcome, progress.workloads) };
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

function appliedSentence(outcome: Outcome, workloads: ObservedWorkload[]): string {
  const total = (key: 'predicted' | 'observed'): string =>
    workloads.some((one) => one[key] === null)
      ? 'unknown'
      : String(workloads.reduce((sum, one) => sum + (one[key] ?? 0), 0));
  const pods = `Pods: predicted ${total('predicted')}, observed ${total('observed')}.`;
  if (accuracyOf(outcome) === 'missed')
    return `It is applied and healthy, but the prediction missed. ${pods}`;
  if (workloads.length > 0) return `It is applied and healthy. ${pods}`;
  const { othersWatched = null } = outcome.progress ?? {};
  if (othersWatched === null) return 'It is applied. Whether any pods moved is not known.';
  const watched = othersWatched > 0 ? `, and moved no pods in ${count(othersWatched, 'workload')}` : '';
  return `It is applied${watched}.${outcome.prediction.isComplete ? ` ${pods}` : ''}`;
}

/** The workloads whose counts differ come first. */
function workloadLines({ progress, prediction }: Outcome): string[] {
  const named = new Set(prediction.workloads.map(objectKeyOf));
  const lines = (progress?.workloads ?? []).map((one) => {
    const { predicted, observed, isShared } = one;
    const remarks = [
      ...(named.has(objectKeyOf(one)) ? [] : ['the sync changed it, and the card named no pods of it']),
      ...(isShared && predicted !== observed ? ['another merge changed it too'] : []),
      ...(predicted !== observed && accuracyFor(one, prediction) === 'held' ? ['its autoscaler moved'] : []),
    ];
    const counts = `${quoted(pathName(one))}: predicted ${predicted ?? 'unknown'}, observed ${observed ?? 'unknown'}`;
    return { text: [counts, ...remarks].join('; '), differs: predicted !== observed, remarks };
  });
  return lines
    .filter(({ remarks }) => lines.length > 1 || remarks.length > 0)
    .toSorted((a, b) => Number(b.differs) - Number(a.differs))
    .map(({ text }) => text);
}

/** How the merge and the sync stood to the facts on the card. */
function outcomeNotes({ prediction, check, isLate, seenAppliedAt }: Outcome): string[] {
  const delay = (Date.parse(seenAppliedAt ?? '') - Date.parse(prediction.mergedAt)) / 1000;
  return [
    ...CHECK_NOTES[check],
    ...(isLate
      ? [`It was synced ${describeDuration(delay)} after the merge, so the card's facts were old by then.`]
      : []),
  ];
}

export function outcomeAsMarkdown(outcome: Outcome): string {
  const { progress, prediction, metric } = outcome;
  const { word, sentence } = outcomeSummary(outcome);
  const isPartial = progress?.othersWatched === null && progress.workloads.length > 0;
  const lines = [
    ...outcomeNotes(outcome),
    ...(progress?.causes.slice(1) ?? []),
    ...(isPartial ? ['Its target could not be rendered, so no other workload was watched.'] : []),
    ...workloadLines(outcome),
  ];
  return [
    `**${word}** · merge \`${prediction.commit.slice(0, 7)}\`<br>${prose(clipped(sentence, 1000))}`,
    ...(metric
      ? [prose(metricSentence(metric)).replace(/^The metric (?:did not )?recover\w*:/, '**$&**')]
      : []),
    ...(lines.length > 0
      ? [
          atMost(lines, MOST_LINES)
            .map((line) => `- ${prose(clipped(line, 600))}`)
            .join('\n'),
        ]
      : []),
    ...(word === 'FAILED' || metric?.state === 'not-recovered'
      ? ['To propose the opposite change, comment `/proviso revert`. Proviso reverts nothing unasked.']
      : []),
  ].join('\n\n');
}

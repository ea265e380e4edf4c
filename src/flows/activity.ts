import type { Activity, Ending } from '../model/activity.ts';
import type { LoggedEntry } from '../model/audit.ts';
import { type Accuracy, accuracyOf, outcomeSchema } from '../model/outcome.ts';
import { type Json, isObject, stringAt, stringsAt, valueAt } from '../util/json.ts';
import { compareText, distinct } from '../util/words.ts';

/** What is kept of one pull request or ticket while the log is read. */
interface Work {
  proposed?: { by: string; at: number };
  name?: string;
  mergedAt?: number;
  check?: string | undefined;
  isClosed?: boolean;
  /** Whether each rollout, workspace or action went well, the last time that it was tried. */
  results: Map<string, boolean>;
  accuracy?: Accuracy | undefined;
  metric?: string | undefined;
}

const tally = <T>(items: readonly T[], matches: (item: T) => boolean): number => items.filter(matches).length;

/** Sums up entries, which come oldest first. Those from before `since` only tell which proposals are older. */
export async function activityOf(
  entries: AsyncIterable<LoggedEntry> | Iterable<LoggedEntry>,
  since: Date,
): Promise<Activity> {
  const [works, older] = [new Map<string, Work>(), new Set<string>()];
  const refusals: string[] = [];
  const overrides: { rule: string; by: string }[] = [];
  for await (const entry of entries) {
    const { id, type, at } = entry;
    const [by, details] = [entry.actor ?? 'unknown', isObject(entry.details) ? entry.details : {}];
    const isProposal = type === 'proposal' || (type === 'action' && entry.actor !== null);
    if (new Date(at) < since) {
      if (id && isProposal) older.add(id);
      continue;
    }
    if (type === 'refusal') refusals.push(by);
    if (type === 'override') overrides.push(...stringsAt(details, 'rules').map((rule) => ({ rule, by })));
    if (!id) continue;
    const work = works.get(id) ?? { results: new Map<string, boolean>() };
    works.set(id, work);
    // A revision is logged as a proposal too, under the name of who revised it.
    if (isProposal && !older.has(id)) work.proposed ??= { by, at: Date.parse(at) };
    note(work, entry, details);
  }
  return summed([...works.values()], refusals, overrides, since);
}

function note(work: Work, { type, at, repository, pullRequest }: LoggedEntry, details: Json): void {
  if (type === 'merge') Object.assign(work, { mergedAt: Date.parse(at), check: stringAt(details, 'check') });
  if (type === 'close') work.isClosed = true;
  // A plan that was held back is no result, since it waits for a person.
  if (type === 'apply' && stringAt(details, 'result', 'outcome') !== 'differs') {
    const isApplied =
      stringAt(details, 'result', 'outcome') === 'applied' && valueAt(details, 'result', 'error') === null;
    work.results.set(`workspace ${stringAt(details, 'summary')?.split(':')[0]}`, isApplied);
  }
  const state = type === 'action' ? stringAt(details, 'state') : undefined;
  if (state === 'done' || state === 'stopped' || state === 'unknown')
    work.results.set('action', state === 'done');
  else if (state) work.isClosed = true;
  const outcome = type === 'outcome' ? outcomeSchema.safeParse(valueAt(details, 'outcome')).data : undefined;
  if (!outcome?.progress) return;
  const isHealthy = outcome.progress.state === 'healthy';
  if (isHealthy || outcome.progress.state === 'failed' || outcome.progress.state === 'rolling-out')
    work.results.set('rollout', isHealthy);
  work.name = `${repository}#${pullRequest}`;
  work.accuracy = isHealthy ? accuracyOf(outcome) : undefined;
  work.metric = outcome.metric?.state;
}

function endingOf({ results, mergedAt, isClosed }: Work): Ending {
  if (results.size > 0) return [...results.values()].every(Boolean) ? 'applied' : 'failed';
  if (mergedAt !== undefined) return 'merged';
  return isClosed ? 'closed' : 'open';
}

function summed(
  works: Work[],
  refusals: string[],
  overrides: { rule: string; by: string }[],
  since: Date,
): Activity {
  const agents = distinct([...works.flatMap(({ proposed }) => proposed?.by ?? []), ...refusals]).map(
    (agent) => {
      const own = works.filter(({ proposed }) => proposed?.by === agent);
      const ended = (ending: Ending): number => tally(own, (work) => endingOf(work) === ending);
      return {
        agent,
        proposed: own.length,
        applied: ended('applied'),
        failed: ended('failed'),
        merged: ended('merged'),
        closed: ended('closed'),
        open: ended('open'),
        refused: tally(refusals, (by) => by === agent),
      };
    },
  );
  const waits = works
    .flatMap(({ proposed, mergedAt }) =>
      proposed && mergedAt ? Math.round((mergedAt - proposed.at) / 1000) : [],
    )
    .toSorted((a, b) => a - b);
  const percentile = (share: number): number => waits[Math.ceil(waits.length * share) - 1] ?? 0;
  const having = <Key extends keyof Work>(key: Key, value: Work[Key]): number =>
    tally(works, (work) => work[key] === value);
  return {
    since: since.toISOString(),
    agents,
    secondsToMerge:
      waits.length > 0 ? { median: percentile(0.5), p90: percentile(0.9), longest: percentile(1) } : null,
    merges: {
      passed: having('check', 'passed'),
      expired: having('check', 'expired'),
      bypassed: having('check', 'bypassed'),
    },
    overrides: [...Map.groupBy(overrides, ({ rule }) => rule)]
      .map(([rule, all]) => ({ rule, count: all.length, by: distinct(all.map(({ by }) => by)) }))
      .toSorted((a, b) => b.count - a.count || compareText(a.rule, b.rule)),
    predictions: {
      held: having('accuracy', 'held'),
      missed: having('accuracy', 'missed'),
      unknown: having('accuracy', 'unknown'),
      misses: works.flatMap(({ accuracy, name }) => (accuracy === 'missed' ? (name ?? []) : [])),
    },
    metrics: {
      recovered: having('metric', 'recovered'),
      notRecovered: having('metric', 'not-recovered'),
      unaffected: having('metric', 'unaffected'),
      unknown: having('metric', 'unknown') + having('metric', 'watching'),
    },
  };
}

import type { UpdateEffect } from '../../model/terraform.ts';
import { isObject, type Json, valueAt } from '../../util/json.ts';
import type { Difference } from './attributes.ts';
import type { Change } from './document.ts';
import { allAt, isMarked, parsedJson, textsAt } from './values.ts';

/** `rolls`: the members of a group are replaced a few at a time. `none`: a revert takes it back, and nothing stops. */
export type Consequence = UpdateEffect | 'rolls' | 'none';

/** Each key holds globs of resource types. Each list holds attribute paths without indexes, or `*` for all. */
export type UpdateTable = Record<string, Partial<Record<keyof typeof BEHAVIOURS, string>>>;

export const BEHAVIOURS = {
  setting: () => 'none',
  restart: () => 'interrupts',
  rollout: () => 'rolls',
  /** An Auto Scaling group replaces its instances only if it has an instance refresh. */
  rolloutOnRefresh: (_, { after }) => (allAt(after, 'instance_refresh').length > 0 ? 'rolls' : 'none'),
  /** A refresh may name more attributes that start it. */
  rolloutIfTriggered: ({ path }, { after }) =>
    textsAt(after, 'instance_refresh', 'triggers').includes(String(path[0])) ? 'rolls' : 'none',
  /** A managed instance group replaces them if its update policy is proactive. */
  rolloutIfProactive: (_, { after }) =>
    textsAt(after, 'update_policy', 'type').includes('PROACTIVE') ? 'rolls' : 'none',
  growOnly: ({ from, to }) => byOrder(numberOf(from), numberOf(to), 'grows', 'unknown'),
  upgrade: ({ from, to }) => (from && to ? 'upgrades' : 'unknown'),
  /** A period or a number of copies, where 0 keeps nothing. */
  retention: ({ from, to }) => byOrder(numberOf(from), numberOf(to ?? 0), 'none', 'expires'),
  /** The same, where 0, -1 or no value keeps everything. */
  retentionOrForever: ({ from, to }) => byOrder(orForever(from), orForever(to), 'none', 'expires'),
  /** Turning it off deletes what it has kept. */
  keepsData: ({ to }) => (to ? 'none' : 'expires'),
  /** Turning it on, or pointing it elsewhere, starts to delete. */
  deletesData: ({ to }) => (to ? 'expires' : 'none'),
  lock: ({ to }) => (to ? 'locks' : 'unknown'),
  stopsAtZero: ({ to }) => (to === 0 ? 'interrupts' : 'none'),
  restartsAtZero: ({ from, to }) => (from && to ? 'none' : 'interrupts'),
  stopsWhenOff: ({ to }) => (to === false ? 'interrupts' : 'none'),
  lifecycleRules: ({ path }, change) => lifecycleConsequence(change, String(path[0])),
} satisfies Record<string, (difference: Difference, change: Change) => Consequence>;

/** These have the same consequence for any value, even one that is known only after apply. */
export const INDIFFERENT = /^(?:setting|restart|rollout\w*)$/;

/** Google writes a period as `604800s`. */
function numberOf(value: Json | undefined): number {
  return typeof value === 'number'
    ? value
    : Number(/^-?[\d.]+(?=s?$)/.exec(typeof value === 'string' ? value : '')?.[0]);
}

function orForever(value: Json | undefined): number {
  return !value || numberOf(value) <= 0 ? Infinity : numberOf(value);
}

function byOrder(from: number, to: number, ifMore: Consequence, ifLess: Consequence): Consequence {
  if (from === to) return 'none';
  if (to > from) return ifMore;
  return to < from ? ifLess : 'unknown';
}

/** Data expires if some deleting rule is new, selects something else, or deletes sooner than it did. */
function lifecycleConsequence({ before, after, unknown }: Change, attribute: string): Consequence {
  const [old, now] = [deletingRules(before, attribute), deletingRules(after, attribute)];
  const wasCovered = (rule: DeletingRule): boolean =>
    old.some(
      ({ shape, periods }) =>
        shape === rule.shape && periods.every((period, index) => period <= (rule.periods[index] ?? 0)),
    );
  if (!now.every(wasCovered)) return 'expires';
  return isMarked(unknown, attribute) ? 'unknown' : 'none';
}

interface DeletingRule {
  /** The rule without its periods. */
  shape: string;
  periods: number[];
}

const PERIOD = /days|^age$|versions$|^countNumber$/;
const IRRELEVANT =
  /^(?:id|name|description|rulePriority|abort_\w+|\w*transition|tier_to_\w+|expired_object_delete_marker)$/;

function deletingRules(values: Json | undefined, attribute: string): DeletingRule[] {
  return allAt(values, attribute)
    .flatMap((rule) => (typeof rule === 'string' ? allAt(parsedJson(rule), 'rules') : rule))
    .filter((rule) => valueAt(rule, 'status') !== 'Disabled' && valueAt(rule, 'enabled') !== false)
    .map((rule) => {
      const leaves = leavesOf(rule, '');
      const isPeriod = ([path, value]: [string, Json]): boolean =>
        typeof value === 'number' && PERIOD.test(path.slice(path.lastIndexOf('.') + 1));
      return {
        shape: JSON.stringify(leaves.map((leaf) => (isPeriod(leaf) ? leaf[0] : leaf))),
        periods: leaves.filter(isPeriod).map(([, value]) => Number(value)),
      };
    })
    .filter(({ shape }) => /expiration\.|\.delete_after|\.type","(?:Delete|expire)"/.test(shape));
}

/** Providers fill what is not set with 0, -1, false or nothing. */
function leavesOf(value: Json | undefined, path: string): [string, Json][] {
  if (Array.isArray(value)) return value.flatMap((item) => leavesOf(item, path));
  if (!isObject(value)) return value && value !== -1 ? [[path, value]] : [];
  return Object.keys(value)
    .filter((key) => !IRRELEVANT.test(key))
    .toSorted()
    .flatMap((key) => leavesOf(value[key], `${path}.${key}`));
}

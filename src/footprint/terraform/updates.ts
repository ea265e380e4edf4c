import type { Difference } from './attributes.ts';
import type { Change } from './document.ts';
import { isBookkeeping, isMetadata } from './levels.ts';
import type { TypeInfo } from './types.ts';
import { BEHAVIOURS, type Consequence, INDIFFERENT } from './update-behaviours.ts';
import { UPDATES } from './update-table.ts';
import { globPattern, isMarked, memoized, wordsOf } from './values.ts';

/** The differences that have each consequence. An `unknown` with none is an update that shows no difference. */
export type Consequences = Map<Consequence, Difference[]>;

const ROWS = Object.entries(UPDATES).map(([types, row]) => ({
  pattern: globPattern(wordsOf(types)),
  row: new Map(Object.entries(row)),
}));

const entriesFor = memoized((type) =>
  ROWS.filter(({ pattern }) => pattern.test(type)).flatMap(({ row }) =>
    Object.entries(BEHAVIOURS).flatMap(([name, behave]) =>
      wordsOf(row.get(name) ?? '').map((attribute) => ({ attribute, name, behave })),
    ),
  ),
);

/** The attribute that names the store to which a resource of lifecycle rules belongs. */
const STORES = ['bucket', 'repository', 'storage_account_id'];

/** Looks each changed attribute up in the table of updates. */
export function consequencesOf(
  change: Change,
  type: TypeInfo,
  differences: readonly Difference[],
): Consequences {
  const entries = entriesFor(type.name);
  if (change.action !== 'update') {
    // New lifecycle rules act on what their store already holds, unless the store is new too.
    const rules = entries.find(({ name }) => name === 'lifecycleRules');
    const isOnOldStore =
      change.creates && !type.class && !STORES.some((key) => isMarked(change.unknown, key));
    const first = differences.find(({ path }) => path[0] === rules?.attribute);
    const expires = isOnOldStore && first && rules?.behave(first, change) === 'expires';
    return new Map(expires ? [['expires', [first]]] : []);
  }
  const real = differences.filter((difference) => !isBookkeeping(difference));
  if (real.length === 0) return new Map([[type.name === 'terraform_data' ? 'none' : 'unknown', []]]);
  const found: Consequences = new Map();
  for (const difference of real) {
    const path = `${difference.path.filter((step) => typeof step === 'string').join('.')}.`;
    const matching = entries.filter(({ attribute }) => attribute === '*' || path.startsWith(`${attribute}.`));
    const consequences = matching.map(({ name, behave }) =>
      difference.isUnknown && !INDIFFERENT.test(name) ? 'unknown' : behave(difference, change),
    );
    if (matching.length === 0) consequences.push(isMetadata(difference, type) ? 'none' : 'unknown');
    for (const consequence of new Set(consequences)) {
      if (!found.get(consequence)?.push(difference)) found.set(consequence, [difference]);
    }
  }
  return found;
}

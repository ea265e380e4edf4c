import type { PlanGap } from '../../model/terraform.ts';
import { count, distinct, listed, quoted } from '../../util/words.ts';
import type { Assessed } from './assess.ts';
import { describePath } from './attributes.ts';
import { PROVISIONED } from './callouts.ts';
import { withoutKeys } from './document.ts';
import type { Secrets } from './secrets.ts';

const MOST_GAPS = 50;
/** Creating one of these only writes to the state. */
const STATE_ONLY = /^(?:terraform_data$|null_resource$|random_|time_)/;

/** Whether a revert may not take this change back, for all that Proviso knows. */
export function hasUnknownEffect({ change, type, object, consequences, callouts }: Assessed): boolean {
  const isUnclassified = change.creates && !type.class && !object && !STATE_ONLY.test(change.type);
  return isUnclassified || consequences.has('unknown') || callouts.some(({ text }) => text === PROVISIONED);
}

/** The updates that the table lacks. A team that gives a type a class has judged its updates itself. */
export function unknownUpdates(all: readonly Assessed[], secrets: Secrets): PlanGap[] {
  const unknown = all.filter(({ consequences, type }) => consequences.has('unknown') && !type.isConfigured);
  return [...Map.groupBy(unknown, ({ address }) => withoutKeys(address))].map(([address, instances]) => {
    const paths = distinct(
      instances
        .flatMap(({ consequences }) => consequences.get('unknown') ?? [])
        .map(({ path }) => quoted(describePath(path, secrets))),
    );
    return {
      subject: quoted(address),
      reason:
        paths.length > 0
          ? `Proviso does not know what changing ${listed(paths, 3)} does, or whether a revert takes it back`
          : 'it is updated, and the plan shows no difference',
    };
  });
}

export function boundedGaps(gaps: readonly PlanGap[]): PlanGap[] {
  const rest = gaps.length - MOST_GAPS;
  if (rest <= 0) return [...gaps];
  return [
    ...gaps.slice(0, MOST_GAPS),
    { subject: count(rest, 'more resource'), reason: 'their effect is not known' },
  ];
}

import type { Facts } from './facts.ts';

/** A pull request that was merged lately, or a ticket whose action was made. */
export interface RecentChange {
  number: number;
  mergedAt: Date;
  facts: Facts;
}

import { titleOfChange } from '../../card/card.ts';
import { type Intent, summaryOf } from '../../intent/intent.ts';
import type { App } from '../app.ts';

/** What a proposal does, in Proviso's words. A revert of a pull request is named after that, and not after its commit. */
export async function proposalSummary(
  { store }: App,
  repositoryId: number,
  intent: Intent,
): Promise<{ text: string; reverts: number | null }> {
  const [only, second] = intent.changes;
  const merged =
    only?.action === 'git.revert' && !second && (await store.workItems.mergedAs(repositoryId, only.commit));
  if (!merged) return { text: summaryOf(intent), reverts: null };
  const { number, report } = merged;
  return { text: `Revert #${number}${report ? `: ${titleOfChange(report)}` : ''}`, reverts: number };
}

import type { Check } from '../model/check.ts';
import type { Report } from '../model/report.ts';
import { clipped } from '../model/words.ts';
import { cardOf } from './card.ts';
import { oneLine } from './inert.ts';

/** Only a verdict that a dry-run stands behind can pass. */
export function conclusionOf({ verdict }: Report): Check['conclusion'] {
  if (verdict.decision === 'refuse') return 'failure';
  if (verdict.provisional) return null;
  return verdict.decision === 'allow' ? 'success' : 'action_required';
}

export function checkTitle(report: Report, validity: string | undefined): string {
  if (conclusionOf(report) === null) return 'Waiting for the dry-run';
  const { decision, lead } = cardOf(report);
  const [first] = report.verdict.reasons;
  const gist = first ? `${first.rule}: ${first.message}` : lead.join(' ');
  return clipped(
    oneLine([decision, ...(validity ? [validity] : []), gist].join(' · ')).replaceAll('`', ''),
    200,
  );
}

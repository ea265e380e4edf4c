import type { Applied, ApplySubject } from '../model/job.ts';
import type { Report } from '../model/report.ts';
import type { Review } from '../model/review.ts';
import type { WorkspaceFact } from '../model/terraform.ts';
import { whyDigestDiffers } from './terraform-resources.ts';
import { clipped, count, listed, quoted } from '../util/words.ts';
import { prose } from './inert.ts';
import { cardAsMarkdown } from './markdown.ts';

const MOST_STEPS = 40;

function wordFor({ done, failed, error }: Applied): string {
  if (error === null) return 'APPLIED';
  if (done === null) return 'NOT KNOWN';
  return done.length + failed.length > 0 ? 'PARTLY APPLIED' : 'NOT APPLIED';
}

export function appliedSummary(applied: Applied): string {
  return `${wordFor(applied)}: ${sentenceFor(applied)}`;
}

function sentenceFor({ done, failed, error }: Applied): string {
  if (done === null)
    return `It began, and what it did is not known: ${error}. Check the state, and whether it is still locked.`;
  if (error === null)
    return done.length === 0 ? 'No resource had to change.' : `${count(done.length, 'step')} done.`;
  return `${done.length + failed.length === 0 ? 'Nothing was applied' : `${count(done.length, 'step')} done, and ${failed.length} failed`}: ${error}.`;
}

export function appliedAsMarkdown({ workspace, commit }: ApplySubject, applied: Applied): string {
  const steps = [
    ...applied.failed.map(({ action, address }) => `failed: ${action} ${quoted(clipped(address, 300))}`),
    ...(applied.done ?? []).map(({ action, address }) => `done: ${action} ${quoted(clipped(address, 300))}`),
  ];
  const shown = [
    ...steps.slice(0, MOST_STEPS),
    ...(steps.length > MOST_STEPS ? [`and ${steps.length - MOST_STEPS} more, which the audit log has`] : []),
  ];
  return [
    `**${wordFor(applied)}** · ${prose(`workspace ${quoted(workspace)}`)} · merge \`${commit.slice(0, 7)}\`<br>${prose(clipped(sentenceFor(applied), 2500))}`,
    ...(shown.length > 0 ? [shown.map((step) => `- ${prose(step)}`).join('\n')] : []),
    ...(applied.error === null
      ? []
      : ['To plan it again, comment `/proviso recheck`. Proviso repeats no apply unasked.']),
  ].join('\n\n');
}

/** The card of a plan that was made after the merge, and is not the one that was reviewed. */
export function differenceAsMarkdown(
  report: Report,
  reviewed: WorkspaceFact | null,
  { needed, approvedBy, from }: Pick<Review, 'needed' | 'approvedBy' | 'from'>,
  runUrl: string | null,
): string {
  const stepsOf = (plan: WorkspaceFact | undefined): Set<string> =>
    new Set(plan?.resources.map(({ action, address }) => `${action} ${address}`));
  const said = (step: string): string =>
    step.replace(/ (.*)/s, (_, address: string) => ` ${quoted(clipped(address, 120).replaceAll('`', "'"))}`);
  const [before, now] = [stepsOf(reviewed ?? undefined), stepsOf(report.facts.terraform[0])];
  const parts = Object.entries({
    New: [...now.difference(before)],
    'No longer planned': [...before.difference(now)],
  }).flatMap(([label, steps]) => (steps.length > 0 ? `${label}: ${listed(steps.map(said), 8)}.` : []));
  const cause = reviewed?.digest
    ? whyDigestDiffers(reviewed.digest, parts)
    : 'No reviewed plan stands behind this merge: that takes a passing check, and a person who merges.';
  const standing = [
    ...(approvedBy.length > 0 ? [`Approved by ${listed(approvedBy.map(quoted))}.`] : []),
    ...(needed > 0
      ? [
          `To apply this plan, it needs ${count(needed, 'approval')} from ${from}: \`/proviso approve ${report.code}\``,
        ]
      : []),
  ];
  const heading = `**NOT APPLIED**<br>${prose([cause, ...standing].join(' '))}`;
  return cardAsMarkdown(
    { ...report, verdict: { ...report.verdict, decision: needed > 0 ? 'needs-approval' : 'allow' } },
    { preface: heading, footer: runUrl ? `[CI run](${runUrl})` : undefined },
  );
}

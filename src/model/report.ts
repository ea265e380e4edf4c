import * as z from 'zod';
import { jsonDigest } from '../util/digest.ts';
import { backgroundSchema } from './background.ts';
import { type Facts, factsSchema } from './facts.ts';
import { reviewSchema } from './review.ts';
import { type Verdict, verdictSchema } from './verdict.ts';

export const reportSchema = z.object({
  version: z.literal(1),
  base: z.string(),
  head: z.string(),
  branch: z.string().nullable(),
  code: z.string(),
  /** What was asked for, in Proviso's words. Null for a change that did not come as an intent. */
  summary: z.string().nullable(),
  /** What the intent's history shows and its commit does not, such as what a rollback leaves as it is. */
  notes: z.array(z.string()),
  background: backgroundSchema.optional(),
  facts: factsSchema,
  verdict: verdictSchema,
  /** Null outside a pull request. */
  review: reviewSchema.nullable(),
});
export type Report = z.infer<typeof reportSchema>;

/** The agent's own words. They are shown as unverified, and policy never sees them. */
export interface Claims {
  agent: string | null;
  title?: string | undefined;
  rationale?: string | undefined;
  evidence: { label: string; url: string }[];
}

export function reportOf(
  change: Pick<Report, 'base' | 'head' | 'branch' | 'summary'>,
  facts: Facts,
  verdict: Verdict,
): Report {
  const { base, head, branch, summary } = change;
  return {
    version: 1,
    base,
    head,
    branch,
    code: codeOf(head, facts),
    summary,
    notes: [],
    facts,
    verdict,
    review: null,
  };
}

/** Names the head and the size of its facts, so that it changes when either does, and not with time. */
function codeOf(head: string, facts: Facts): string {
  const size = [
    facts.objects.map(({ target, kind, namespace, name, action }) => [target, kind, namespace, name, action]),
    facts.workloads.map(({ pods }) => [pods.replaced, pods.added, pods.removed]),
    facts.unknown.map(({ subject }) => subject),
    facts.terraform.map(({ workspace, resources, digest }) => [
      workspace,
      resources.map(({ action, address }) => [action, address]),
      digest,
    ]),
  ];
  return jsonDigest([head, size]).slice(0, 8);
}

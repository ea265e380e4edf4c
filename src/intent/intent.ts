import * as z from 'zod';
import { ProvisoError } from '../util/errors.ts';
import { describeBytes, LIMITS } from '../util/limits.ts';
import { redact } from '../redact/redact.ts';
import { expectationSchema } from '../model/expectation.ts';
import type { Claims } from '../model/report.ts';
import type { Request } from '../model/request.ts';
import { parseInput } from '../util/validate.ts';
import { clipped, count, distinct } from '../util/words.ts';
import { actionOf, changeSchema } from './actions.ts';

const MOST = { title: 200, rationale: 8000, url: 2000 };

// Redacted as it is read, so that nothing later can store or show a credential that an agent pasted.
const words = (most: number): z.ZodString =>
  z
    .string()
    .max(most)
    .overwrite((text) => clipped(redact(text.toWellFormed()), most));

export const intentSchema = z.strictObject({
  title: words(MOST.title).optional().describe('A headline, shown as unverified.'),
  rationale: words(MOST.rationale).optional().describe('Why, shown as unverified. Policy never reads it.'),
  evidence: z
    .array(
      z.strictObject({
        label: words(MOST.title),
        url: words(MOST.url).refine((url) => /^https?:\/\/\S+$/.test(url), 'must be an http or https URL'),
      }),
    )
    .max(10)
    .default([])
    .describe('Links for the reviewer, each with `label` and `url`.'),
  escalate: z
    .boolean()
    .default(false)
    .describe('If only limits refuse the intent, open the pull request anyway, with a failing check.'),
  expect: expectationSchema
    .optional()
    .describe('A named metric `query` and a bound, `below` or `above`. The outcome says if it recovered.'),
  changes: z
    .array(changeSchema)
    .min(1)
    .max(LIMITS.changesPerIntent)
    .describe('All land in one commit, or none does.'),
});
export type Intent = z.output<typeof intentSchema>;

/** Reads an intent as it was saved. A model's answer often comes with the fence of a code block around it. */
export function parseIntent(text: string, source: string): Intent {
  return parseInput(intentSchema, text, source, 'bad-intent');
}

export function intentTooLarge(): ProvisoError {
  return new ProvisoError(
    'too-large',
    `the intent is larger than the limit of ${describeBytes(LIMITS.intentBytes)}`,
  );
}

export function summaryOf({ changes }: Intent): string {
  const [first = '', ...others] = changes.map((change) => actionOf(change).summary(change));
  return others.length === 0 ? first : `${first}, and ${count(others.length, 'more change')}`;
}

/** The title of the commit and the pull request. It is never the agent's own, because GitHub acts on words such as `fixes`. */
export function titleOf(intent: Intent, summary = summaryOf(intent)): string {
  return clipped(summary.replaceAll('`', ''), 200);
}

/** The intent with these values taken out of the agent's own words. */
export function withoutSecrets(intent: Intent, secrets: readonly string[]): Intent {
  const clean = (text: string, most: number): string => clipped(redact(text, secrets), most);
  const { title, rationale, evidence } = intent;
  return {
    ...intent,
    ...(title !== undefined && { title: clean(title, MOST.title) }),
    ...(rationale !== undefined && { rationale: clean(rationale, MOST.rationale) }),
    evidence: evidence.flatMap(({ label, url }) =>
      redact(url, secrets) === url ? [{ label: clean(label, MOST.title), url }] : [],
    ),
  };
}

export function claimsOf({ title, rationale, evidence }: Intent, agent: string | null): Claims {
  return { agent, title, rationale, evidence };
}

export function requestOf({ changes }: Intent): Request {
  return {
    // A HelmRelease may live in a protected namespace, and still be about another.
    namespaces: distinct(
      changes.flatMap((change) =>
        change.action.startsWith('k8s.') && 'namespace' in change ? (change.namespace ?? []) : [],
      ),
    ),
    workspaces: distinct(changes.flatMap((change) => ('workspace' in change ? change.workspace : []))),
    rollbacks: changes.filter((change) => change.action === 'k8s.rollout_undo'),
    isOneScale: changes.length === 1 && changes[0]?.action === 'k8s.scale',
  };
}

/** Whether the pull request is opened even if limits refuse it. A rollback always is, because an incident may need it. */
export function asksForPerson({ escalate, changes }: Intent): boolean {
  return escalate || changes.every(({ action }) => action === 'k8s.rollout_undo');
}

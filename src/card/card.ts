import { destroyed } from '../model/facts.ts';
import { describeObject } from '../kube/object.ts';
import type { Report } from '../model/report.ts';
import type { Reason } from '../model/verdict.ts';
import { count, describeTime, listed, quoted } from '../util/words.ts';
import { effectOf, isEdited } from './effect.ts';
import { factRows, type Row } from './fact-rows.ts';
import { diffLinesOf } from './field-words.ts';
import { reviewAlerts, reviewLines } from './review.ts';
import { terraformLead, terraformRows } from './terraform.ts';
import { terraformDiff } from './terraform-resources.ts';

/** A card's content in any medium. Its strings are untrusted text in which backticks mark code. */
export interface Card {
  decision: string;
  /** What follows the decision on the first line. */
  heading: string[];
  /** With the first line, enough to decide on. */
  lead: string[];
  measured: string;
  rows: Row[];
  reasons: Reason[];
  /** Said in place of reasons where there are none. */
  policy: string;
  review: string[];
  diff: string[];
}

export const EFFECTS = { refuse: 'refuses', ask: 'asks for approval', warn: 'warns' };
const VERBS = { create: 'Creates', update: 'Updates', replace: 'Replaces', delete: 'Deletes' };
const DECISIONS = { allow: 'ALLOW', 'needs-approval': 'NEEDS APPROVAL', refuse: 'REFUSE' };

export function cardOf(report: Report): Card {
  const { facts, verdict } = report;
  const first = verdict.reasons.find(({ effect }) => effect !== 'warn') ?? verdict.reasons[0];
  const isMeasured = facts.objects.length > 0 || facts.affectedPods !== null;
  const repeatsLead =
    first?.rule === 'approval-required' && facts.unknown.length === 0 && destroyed(facts).length > 0;
  const withinPolicy = [
    ...facts.terraform.slice(0, 3).map(({ workspace }) => `workspace ${quoted(workspace)}`),
    ...(facts.affectedPods === null || facts.objects.length === 0 ? [] : [count(facts.affectedPods, 'pod')]),
    ...facts.scope.namespaces.slice(0, 3).map((namespace) => `namespace ${quoted(namespace)}`),
  ];
  return {
    decision: decisionOf(report),
    heading: [...(isMeasured ? [verdict.level] : []), report.summary ?? titleOf(report)],
    lead: [
      ...reviewAlerts(report),
      ...terraformLead(facts.terraform),
      ...(isMeasured && (facts.objects.length > 0 || facts.terraform.length === 0) ? effectOf(facts) : []),
      ...(first && !repeatsLead ? [`${first.effect === 'warn' ? 'Warning: ' : ''}${first.message}`] : []),
    ],
    measured: `measured ${describeTime(facts.measuredAt)}${facts.basis === 'git' ? ', from Git alone' : ''}`,
    rows: [
      ...merged([
        ...terraformRows(facts.terraform),
        ...factRows(facts),
        ...(report.notes.length > 0 ? [{ label: 'Notes', lines: report.notes }] : []),
      ]),
      ...(report.review?.branchGaps ? [{ label: 'Branch rules', lines: report.review.branchGaps }] : []),
    ],
    reasons: verdict.reasons,
    policy: withinPolicy.length === 0 ? 'no rule applies.' : `within policy (${withinPolicy.join('; ')}).`,
    review: reviewLines(report),
    diff: [...terraformDiff(facts.terraform), ...diffOf(report), ...sourceDiffOf(report)],
  };
}

/** A contributor's change that reaches nothing that is deployed. */
export function isUnassessed({ facts, verdict, summary }: Report): boolean {
  return (
    summary === null &&
    facts.objects.length + facts.terraform.length === 0 &&
    verdict.reasons.length === 0 &&
    verdict.level === 'L1'
  );
}

function decisionOf(report: Report): string {
  const { verdict, review } = report;
  if (review?.isExpired) return 'EXPIRED';
  if (review && isUnassessed(report)) return 'NOT ASSESSED';
  // A refusal stands whatever a dry-run says; anything else is not a pass until one has run.
  return `${verdict.provisional && verdict.decision !== 'refuse' ? 'PROVISIONAL: ' : ''}${DECISIONS[verdict.decision]}`;
}

function merged(rows: Row[]): Row[] {
  return [...Map.groupBy(rows, ({ label }) => label)].map(([label, all]) => ({
    label,
    lines: all.flatMap(({ lines }) => lines),
  }));
}

function titleOf({ facts }: Report): string {
  const edited = facts.objects.filter(isEdited);
  const [only, second] =
    edited.length > 0 ? edited : facts.objects.filter(({ carrier, superseded }) => !carrier && !superseded);
  const [lost] = destroyed(facts);
  if (lost && (second || (only && lost !== only)))
    return `${VERBS[lost.action]} ${describeObject(lost)}, and makes ${count(facts.objects.length - 1, 'more change')}`;
  if (second) return `Changes ${count(facts.objects.length, 'object')}`;
  if (!only && facts.terraform.length > 0)
    return `Changes ${facts.terraform.length === 1 ? 'workspace' : 'workspaces'} ${listed(
      facts.terraform.map(({ workspace }) => quoted(workspace)),
      3,
    )}`;
  if (!only)
    return facts.files.length === 0 ? 'No files change' : `Changes ${count(facts.files.length, 'file')}`;
  if (only.stays) return `Removes ${describeObject(only)} from Git`;
  return `${VERBS[only.action]} ${describeObject(only)}`;
}

function diffOf({ facts }: Report): string[] {
  return facts.objects.flatMap((object) => [
    `@@ ${object.action} ${describeObject(object).replaceAll('`', '')} in ${object.target} @@`,
    ...object.fields.flatMap(diffLinesOf),
    ...(object.omittedFields > 0 ? [`  and ${count(object.omittedFields, 'more field')}`] : []),
  ]);
}

function sourceDiffOf({ facts }: Report): string[] {
  return facts.sourceDiffs.flatMap(({ path, lines, omittedLines }) => [
    `@@ source of ${JSON.stringify(path).slice(1, -1)}, which is not rendered @@`,
    ...lines,
    ...(omittedLines > 0 ? [`  and ${count(omittedLines, 'more line')}`] : []),
  ]);
}

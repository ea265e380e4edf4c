import { type Report, reportSchema } from '../model/report.ts';
import { knownValueSpans } from './known-values.ts';
import { REDACTED, replaceSpans } from './spans.ts';

/** Gives what is shown in place of a value. Both are JSON text, as in a report's fields. */
type Replacement = (json: string) => string;

const IMAGE_FIELD = /(?:^|\.)(?:image|image\.(?:registry|repository|tag|digest)|newTag|newName)$/;
const COUNT_FIELD =
  /(?:replicas|replicaCount|parallelism|completions|minAvailable|maxUnavailable|count|size|capacity)$/i;
// Shorter values, such as `true` or a port, would blank out unrelated text.
const SHORTEST_QUOTED = 6;

/** A reply for an agent without `readValues`: each report in it has paths, images and counts, and no other value. */
export function withoutGitValues<T>(reply: T): T {
  if (Array.isArray(reply)) return Object.assign([], reply, reply.map(withoutGitValues));
  if (typeof reply !== 'object' || reply === null) return reply;
  const members = Object.entries(reply).map(([key, value]) => [
    key,
    key === 'report' && value
      ? replaceReportValues(reportSchema.parse(value), () => JSON.stringify(REDACTED))
      : withoutGitValues(value),
  ]);
  return { ...reply, ...Object.fromEntries(members) };
}

/** The report with each value from Git replaced, other than images and counts. */
export function replaceReportValues(report: Report, replacement: Replacement): Report {
  const { facts, verdict } = report;
  const replaced: string[] = [];
  const shown = <T extends string | null | undefined>(path: string, value: T): T | string => {
    if (typeof value !== 'string' || isImageOrCount(path, value)) return value;
    replaced.push(value);
    return replacement(value);
  };
  const objects = facts.objects.map((object) => ({
    ...object,
    fields: object.fields.map((field) => ({
      ...field,
      from: shown(field.path, field.from),
      to: shown(field.path, field.to),
    })),
  }));
  const terraform = facts.terraform.map((workspace) => ({
    ...workspace,
    resources: workspace.resources.map(({ attributes, ...resource }) => ({
      ...resource,
      ...(attributes && {
        attributes: attributes.map((one) => ({
          ...one,
          from: shown(one.path, one.from),
          to: shown(one.path, one.to),
        })),
      }),
    })),
  }));

  const names = new Set([
    ...facts.scope.namespaces,
    ...[...facts.objects, ...facts.dependents, ...facts.targets].map(({ name }) => name),
  ]);
  const quotable = replaced
    .flatMap((json) => /^"([^"\\]*)"$/.exec(json)?.[1] ?? [])
    .filter((text) => !names.has(text));
  const inWords = (text: string): string => withoutValues(text, quotable);
  // The API server quotes whatever it objects to, unchanged fields too.
  const inServerMessage = (text: string): string =>
    inWords(text).replace(/"((?:[^"\\]|\\.)*)"?/g, (quotation, inside: string) =>
      names.has(inside) ? quotation : `"${REDACTED}"`,
    );
  const withReason = <T extends { reason: string }>(one: T): T => ({ ...one, reason: inWords(one.reason) });
  return {
    ...report,
    notes: report.notes.map(inWords),
    verdict: {
      ...verdict,
      reasons: verdict.reasons.map((one) => ({
        ...one,
        message: inWords(one.message),
        remedy: inWords(one.remedy),
      })),
    },
    facts: {
      ...facts,
      objects: objects.map((object) => ({
        ...object,
        note: object.note && inServerMessage(object.note),
        warnings: object.warnings.map(inServerMessage),
      })),
      terraform,
      sourceDiffs: facts.sourceDiffs.map(({ path, lines, omittedLines }) => ({
        path,
        lines: [],
        omittedLines: omittedLines + lines.length,
      })),
      dependents: facts.dependents.map((one) => ({ ...one, hosts: one.hosts.map(() => REDACTED) })),
      obstacles: facts.obstacles.map(withReason),
      unknown: facts.unknown.map(withReason),
      unavailable: facts.unavailable.map(withReason),
    },
  };
}

function isImageOrCount(path: string, json: string): boolean {
  if (/(?:^|\.)(?:env|data|binaryData|annotations)[.[]/.test(path)) return false;
  return IMAGE_FIELD.test(path)
    ? /^"?[\w./:@-]+"?$/.test(json)
    : COUNT_FIELD.test(path) && /^\d{1,7}$/.test(json);
}

/** A message without the given values. */
function withoutValues(text: string, values: readonly string[]): string {
  const spans = knownValueSpans(text, values).filter(([start, end]) => end - start >= SHORTEST_QUOTED);
  return replaceSpans(text, spans);
}

import { nodesOf } from '../util/json-edit.ts';
import type { ObjectEvidence } from '../model/observation.ts';
import { redact } from '../redact/redact.ts';

// Shorter values, such as `true` or a port, would blank out unrelated text.
const SHORTEST = 6;
const FREE_TEXT = new Set<string | number>(['env', 'args', 'command', 'annotations', 'data', 'binaryData']);

/** A webhook or a policy may quote any part of the object, values that exist only in the cluster included. */
export function withoutLiveValues(seen: ObjectEvidence): ObjectEvidence {
  const { before, after, live, applied, note, warnings = [], pod } = seen;
  if (!note && warnings.length === 0 && !pod?.note) return seen;
  const inGit = new Set([...nodesOf([before ?? null, after ?? null])].map(([, value]) => value));
  const hidden = [...nodesOf([live ?? null, applied ?? null])]
    .filter(([path]) => path.some((step) => FREE_TEXT.has(step)) && path.at(-1) !== 'name')
    .flatMap(([, value]) =>
      typeof value === 'string' && value.length >= SHORTEST && !inGit.has(value) ? value : [],
    )
    .toSorted((a, b) => b.length - a.length);
  return {
    ...seen,
    note: note && redact(note, hidden),
    warnings: warnings.map((warning) => redact(warning, hidden)),
    pod: pod && { ...pod, note: redact(pod.note, hidden) },
  };
}

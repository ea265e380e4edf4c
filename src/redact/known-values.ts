import { looksGenerated } from './literals.ts';
import type { Span } from './spans.ts';

// Shorter values, such as `true` or a port, would blank out unrelated text.
const SHORTEST = 6;
const SHORTEST_PART = 8;
const LONGEST_PREFIX = 4;

interface Index {
  size: number;
  prefixLength: number;
  /** The lengths of the values that start with each prefix. */
  lengths: Map<string, Set<number>>;
  values: Set<string>;
}

const indexes = new WeakMap<readonly string[], Index>();

/** Every place where one of these values occurs. The cost is the same for ten values as for thousands. */
export function knownValueSpans(text: string, known: readonly string[]): Span[] {
  if (known.length === 0) return [];
  const { prefixLength, lengths, values } = indexOf(known);
  const spans: Span[] = [];
  for (let start = 0, covered = 0; start + prefixLength <= text.length; start++) {
    for (const length of lengths.get(text.slice(start, start + prefixLength)) ?? []) {
      const end = start + length;
      if (end <= covered || end > text.length || !values.has(text.slice(start, end))) continue;
      spans.push([start, end]);
      covered = end;
    }
  }
  return spans;
}

function indexOf(known: readonly string[]): Index {
  const cached = indexes.get(known);
  if (cached?.size === known.length) return cached;
  const values = new Set(known.filter(Boolean));
  const prefixLength = values.values().reduce((least, { length }) => Math.min(least, length), LONGEST_PREFIX);
  const lengths = new Map<string, Set<number>>();
  for (const value of values) {
    const prefix = value.slice(0, prefixLength);
    lengths.set(prefix, (lengths.get(prefix) ?? new Set<number>()).add(value.length));
  }
  const index = { size: known.length, prefixLength, lengths, values };
  indexes.set(known, index);
  return index;
}

/** Secret values in each form in which a manifest, a log or an error may repeat them, whole or in part. */
export function formsOf(values: readonly string[], shortest = SHORTEST): string[] {
  const forms = values
    .filter(({ length }) => length >= shortest)
    .flatMap((value) => [
      value,
      value.trim(),
      Buffer.from(value).toString('base64'),
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(value.toWellFormed()),
      // Go's YAML parser quotes what follows a `*`, and the first seven characters of a long value.
      /^[*&!%@]([\w-]+)/.exec(value)?.[1] ?? '',
      value.length > 10 ? `${value.slice(0, 7)}...` : '',
      ...generatedPartsOf(value),
    ]);
  return [...new Set(forms)].filter(({ length }) => length >= shortest);
}

/** A chart may build a Secret's URL or file from a value that the change shows on its own. */
function generatedPartsOf(value: string): string[] {
  const parts = [...value.split(/[\s"'`]+/), ...value.split(/[\s"'`=:@/,;&?<>]+/)];
  return parts.filter(
    (part) =>
      part.length >= SHORTEST_PART &&
      looksGenerated(part) &&
      !/^[a-z\d-]+(?:\.[a-z\d-]+){2,}$|:\/\/|[{}]/.test(part),
  );
}

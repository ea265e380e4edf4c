export const REDACTED = '[redacted]';

/** Where a credential starts in a text, and where it ends. */
export type Span = readonly [start: number, end: number];

/** The text with each span replaced. Spans that overlap or touch count as one. */
export function replaceSpans(
  text: string,
  spans: readonly Span[],
  replacement: (hidden: string) => string = () => REDACTED,
): string {
  const merged: [number, number][] = [];
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else if (end > start) merged.push([start, end]);
  }
  const parts = merged.map(
    ([start, end], index) =>
      text.slice(merged[index - 1]?.[1] ?? 0, start) + replacement(text.slice(start, end)),
  );
  return parts.join('') + text.slice(merged.at(-1)?.[1] ?? 0);
}

/** The match of a sticky pattern at this position, or of a global one from there on. */
export function matchAt(pattern: RegExp, text: string, position: number): RegExpExecArray | null {
  pattern.lastIndex = position;
  return pattern.exec(text);
}

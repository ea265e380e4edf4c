import { REDACTED } from './spans.ts';

const MARK = /-----(BEGIN|END) [A-Z ]{0,30}PRIVATE KEY/g;

/** A log's lines without those inside a private key, which no single line shows to be one. */
export function withoutKeyLines(lines: readonly string[]): string[] {
  // The first line may be in the middle of a key.
  let isInKey = lines.join('\n').matchAll(MARK).next().value?.[1] === 'END';
  return lines.map((line) => {
    const marks = [...line.matchAll(MARK)];
    const isHidden = isInKey && (marks.length > 0 || /[A-Za-z\d+/]{20}|[A-Za-z\d+/]=|^\S+$/.test(line));
    if (marks.length > 0) isInKey = marks.at(-1)?.[1] === 'BEGIN';
    return isHidden ? REDACTED : line;
  });
}

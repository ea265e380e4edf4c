import { isCredential, looksGenerated } from './literals.ts';
import { credentialSpans } from './redact.ts';
import { REDACTED, replaceSpans, type Span } from './spans.ts';

const ENV_FILE = /(?:^|[/.])env(?:\.\w+)?$/;
const SECRET_FILE = /secret|credential|passw|token|\.(?:key|pem|p12|pfx|jks)$/i;
const STRUCTURED_FILE = /\.(?:ya?ml|json|jsonnet|libsonnet|tpl|tf|md)$/;

/** A whole file that is safe to show, with as many lines as it had, so that a diff can be made of two. */
export function redactSource(path: string, text: string, secrets: readonly string[] = []): string {
  const spans = [...credentialSpans(text, secrets), ...generatorInputSpans(path, text), ...randomSpans(text)];
  return replaceSpans(text, spans, (hidden) => hidden.replace(/\S[^\r\n]*/g, REDACTED));
}

/** The lines of two versions of a file. A key whose value is hidden in one version has its value hidden in the other too. */
export function redactVersions(
  path: string,
  before: string,
  after: string,
  secrets: readonly string[],
): [string[], string[]] {
  const linesOf = (text: string): string[] => redactSource(path, text, secrets).split(/\r?\n/);
  const [old, next] = [linesOf(before), linesOf(after)];
  const keyOf = (line: string): string => /^[^:=]{1,200}[:=] ?(?=.*\S)/.exec(line)?.[0] ?? '';
  const following = (lines: string[], other: string[]): string[] => {
    const unchanged = new Set(other);
    const hidden = new Set(
      other
        .filter((line) => line.includes(REDACTED))
        .map(keyOf)
        .filter(Boolean),
    );
    return lines.map((line) =>
      hidden.has(keyOf(line)) && !unchanged.has(line) && !line.includes(REDACTED)
        ? keyOf(line) + REDACTED
        : line,
    );
  };
  return [following(old, next), following(next, old)];
}

/** Without a rendering, only its name tells that a file feeds a `secretGenerator`. */
function generatorInputSpans(path: string, text: string): Span[] {
  if (STRUCTURED_FILE.test(path) || !(ENV_FILE.test(path) || SECRET_FILE.test(path))) return [];
  return [...text.matchAll(/^(?!#)(?:[\w. -]{1,200}=(?![=\r\n]|$))?(.+)/dgm)].flatMap(
    ({ 1: value = '', indices }) => (indices?.[1] && isCredential('certain', value) ? [indices[1]] : []),
  );
}

/** Without a rendering, any value may be one that a chart puts into a Secret. Commit ids and digests have one case. */
function randomSpans(text: string): Span[] {
  return [...text.matchAll(/[A-Za-z\d+_-]{10,}/g)].flatMap(({ 0: word, index }): Span[] =>
    /[a-z]/.test(word) && /[A-Z]/.test(word) && looksGenerated(word) ? [[index, index + word.length]] : [],
  );
}

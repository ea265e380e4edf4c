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

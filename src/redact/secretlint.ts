import { loadSecretlintRules } from '../util/on-demand.cjs';
import { isReadable } from './literals.ts';
import type { Span } from './spans.ts';

type Rule = ReturnType<typeof loadSecretlintRules>['rules'][number];
type Context = Parameters<Rule['create']>[0];
type Scanner = ReturnType<Rule['create']>;
type Source = Parameters<NonNullable<Scanner['file']>>[0];

// With `filter-comments`, a text could turn the other rules off. `gcp` reads files.
// The other two report a whole URL, also where its password is a reference; `formats.ts` finds the password alone.
const UNUSED_RULES = /-(?:filter-comments|gcp|basicauth|database-connection-string)$/;
const SHORTEST_TOKEN = 16;

let scanners: Scanner[] | undefined;
let reports: Parameters<Context['report']>[0][] = [];

/**
 * The tokens that Secretlint's recommended rules know.
 * Its rules are synchronous and its runner is not, so they are called directly: a log line cannot wait.
 */
export function secretlintSpans(content: string): Span[] {
  if (!mayHoldToken(content)) return [];
  scanners ??= loadSecretlintRules()
    .rules.filter(({ meta }) => !UNUSED_RULES.test(meta.id))
    .map((rule) => rule.create(context, {}));
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the rules read no other member
  const source = { content, filePath: 'text.txt', ext: '.txt', contentType: 'text' } as Source;
  for (const scanner of scanners) void scanner.file?.(source);
  const found = reports;
  reports = [];
  return found.map(({ range, message }): Span => {
    // Some rules give a range that starts at the key's name, and so ends before the key does.
    const token = Object.values<unknown>(message.data ?? {}).find(
      (value): value is string => typeof value === 'string' && value.length >= SHORTEST_TOKEN,
    );
    const start = token === undefined ? -1 : content.indexOf(token, range[0]);
    return token === undefined || start < 0 ? range : [start, start + token.length];
  });
}

const context: Context = {
  sharedOptions: {},
  createTranslator: () => (messageId, data) => ({ message: '', messageId: String(messageId), data }),
  report: (report) => void reports.push(report),
  ignore: () => undefined,
};

/** Every token has a long random part. Most checks meet none but digests, and never load the library. */
function mayHoldToken(text: string): boolean {
  return text.matchAll(/[\w+/-]{20,}/g).some(([word]) => !/^[\da-f-]+$/.test(word) && !isReadable(word));
}

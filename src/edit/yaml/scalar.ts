import { Schema } from 'yaml';
import { resolveBare } from '../../yaml/scalar.ts';
import type { JsonScalar } from '../../yaml/scalar.ts';

export type Quote = '"' | "'";

export interface ScalarStyle {
  quote: Quote;
  /** Quote even a string that could stand bare. */
  alwaysQuote: boolean;
  inFlow: boolean;
}

/** Characters that only an escape can carry. YAML 1.1 takes three of them for line breaks. */
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\p{Cs}\u2028\u2029\uFEFF\uFFFE\uFFFF]/gu;
const LOOKS_LIKE_SYNTAX = /^(?:[\s,[\]{}#&*!|>'"%@`?:]|-(?:\s|$)|---|\.\.\.)|:\s|\s#|[\s:]$|[\t\n]/;
const FLOW_SYNTAX = /[,[\]{}?]/;
const NOT_A_STRING_TO_SOME_READER = [
  ...(['yaml-1.1', 'core'] as const)
    .flatMap((schema) => new Schema({ schema }).tags)
    .flatMap((tag) => ('test' in tag && tag.test ? [tag.test] : [])),
  /^(?:=|yes|no|on|off|true|false|null)$/i,
  /^[-+]?0[box][-+_\da-f]+$/i,
  /^\d{4}-\d\d?-\d\d?(?:$|[t ]+\d)/i,
];

export function writeScalar(value: JsonScalar, { quote, alwaysQuote, inFlow }: ScalarStyle): string {
  // YAML 1.1 needs a dot to see a float.
  if (typeof value !== 'string') return String(value).replace(/^-?\d+(?=e)/, '$&.0');
  if (!alwaysQuote && canStandBare(value, inFlow)) return value;
  if (quote === "'" && isPrintable(value) && !/[\t\n]/.test(value)) return `'${value.replaceAll("'", "''")}'`;
  return JSON.stringify(value).replace(
    UNPRINTABLE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function isPrintable(value: string): boolean {
  return value.search(UNPRINTABLE) === -1;
}

/** Leading space, blank-looking lines and extra final breaks need modifiers that are easy to break. */
export function suitsLiteralBlock(value: string): boolean {
  return value.includes('\n') && isPrintable(value) && !/^\s|\n[ \t]+(?:\n|$)|\n\n$/.test(value);
}

export function literalLines(value: string): string[] {
  return value.replace(/\n$/, '').split('\n');
}

function canStandBare(value: string, inFlow: boolean): boolean {
  return (
    isPrintable(value) &&
    !LOOKS_LIKE_SYNTAX.test(value) &&
    !(inFlow && FLOW_SYNTAX.test(value)) &&
    resolveBare(value, 'kubectl') === value &&
    !NOT_A_STRING_TO_SOME_READER.some((pattern) => pattern.test(value))
  );
}

import { ProvisoError } from '../../util/errors.ts';
import { describeBytes, LIMITS } from '../../util/limits.ts';
import { matchingLengths, parseWildcard } from '../wildcard.ts';

// Matching costs the pattern's length for each character of the value.
const LONGEST_PATTERN = 256;

/** What `${name<operator><first>/<second>}` makes of a value, where the operator gives no default. */
export function applyOperator(operator: string, value: string, first = '', second?: string): string {
  const replacement = second ?? '';
  switch (operator) {
    case '^':
      return value.replace(/^./su, (initial) => initial.toUpperCase());
    case ',':
      return value.replace(/^./su, (initial) => initial.toLowerCase());
    case '^^':
      return value.toUpperCase();
    case ',,':
      return value.toLowerCase();
    case ':':
      return substring(value, first, second);
    case '#':
    case '##':
      return withoutPrefix(value, first, operator === '##');
    case '%':
    case '%%':
      return reversed(withoutPrefix(reversed(value), reversed(first), operator === '%%'));
    case '/':
      return value.replace(first, () => replacement);
    case '//':
      checkLength(value.split(first).length * replacement.length);
      return value.replaceAll(first, () => replacement);
    // Unlike a shell, Flux does nothing for these two without a replacement.
    case '/#':
      return second !== undefined && value.startsWith(first) ? second + value.slice(first.length) : value;
    case '/%':
      if (second === undefined || !value.endsWith(first)) return value;
      return value.slice(0, value.length - first.length) + second;
    default:
      return value;
  }
}

export function checkLength(length: number): void {
  if (length <= LIMITS.renderedBytes) return;
  throw new ProvisoError('too-large', `the variables expand to over ${describeBytes(LIMITS.renderedBytes)}`);
}

/** Counted in bytes, as Go does. */
function substring(value: string, position: string, length: string | undefined): string {
  if (![position, length ?? '0'].every((number) => /^[+-]?\d+$/.test(number))) return value;
  const rest = Buffer.from(value).subarray(Number(position));
  return rest.subarray(0, length === undefined ? undefined : Number(length)).toString();
}

function withoutPrefix(value: string, pattern: string, longest: boolean): string {
  if (pattern.length > LONGEST_PATTERN) {
    throw new ProvisoError('too-large', `a variable's pattern is longer than ${LONGEST_PATTERN} characters`);
  }
  const wildcard = parseWildcard(pattern);
  const lengths = wildcard ? matchingLengths(wildcard, value).filter((length) => length > 0) : [];
  return value.slice(lengths.at(longest ? -1 : 0));
}

function reversed(text: string): string {
  return Array.from(text).toReversed().join('');
}

import type { Json } from '../util/json.ts';

/** `kubectl` is what Kubernetes tools read: close to YAML 1.1, but not the same. `core` is YAML 1.2. */
export type YamlSchema = 'kubectl' | 'core';
export type JsonScalar = Exclude<Json, object>;

function spellings(words: string, value: JsonScalar): [string, JsonScalar][] {
  return words.split(' ').map((word) => [word, value]);
}

const CORE_WORDS = new Map([
  ['', null],
  ...spellings('~ null Null NULL', null),
  ...spellings('true True TRUE', true),
  ...spellings('false False FALSE', false),
  ...spellings('.inf .Inf .INF +.inf +.Inf +.INF', Infinity),
  ...spellings('-.inf -.Inf -.INF', -Infinity),
  ...spellings('.nan .NaN .NAN', NaN),
]);
const KUBECTL_WORDS = new Map([
  ...CORE_WORDS,
  ...spellings('y Y yes Yes YES on On ON', true),
  ...spellings('n N no No NO off Off OFF', false),
]);

const STARTS_LIKE_A_NUMBER = /^[-+.\d]/;
const DECIMAL = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;
const CORE_RADIX = /^0(?:o[0-7]+|x[\da-fA-F]+)$/;
const GO_INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|[1-9]\d*|0)$/i;

/** The value of a scalar written without quotes. It may be a number that JSON cannot hold. */
export function resolveBare(text: string, schema: YamlSchema): JsonScalar {
  const word = (schema === 'core' ? CORE_WORDS : KUBECTL_WORDS).get(text);
  if (word !== undefined) return word;
  if (!STARTS_LIKE_A_NUMBER.test(text)) return text;
  const number = schema === 'core' ? coreNumber(text) : kubectlNumber(text);
  // Adding zero turns -0 into 0, as a trip through JSON does.
  return number === undefined ? text : number + 0;
}

/** The string that a bare key becomes, given the number that it resolves to. */
export function numericKey(text: string, value: number, schema: YamlSchema): string {
  if (schema === 'core') return String(value);
  return goInteger(text.replaceAll('_', ''))?.toString() ?? goFloat32(value);
}

function coreNumber(text: string): number | undefined {
  return DECIMAL.test(text) || CORE_RADIX.test(text) ? Number(text) : undefined;
}

function kubectlNumber(text: string): number | undefined {
  // After a leading dot an underscore must stand between digits; elsewhere it may stand anywhere.
  if (text.startsWith('.') && /(?<!\d)_|_(?!\d)/.test(text)) return undefined;
  const digits = text.replaceAll('_', '');
  const integer = goInteger(digits);
  if (integer !== undefined) return Number(integer);
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : undefined;
}

function goInteger(digits: string): bigint | undefined {
  const [, sign, body] = GO_INTEGER.exec(digits.replace(/^0b([-+])/, '$10b')) ?? [];
  if (body === undefined || body.replace(/^0[box]?0*/i, '').length > 64) return undefined;
  const size = BigInt(body.replace(/^0(?=\d)/, '0o'));
  if (sign === '-') return size <= 2n ** 63n ? -size : undefined;
  return size < 2n ** (sign === '+' ? 63n : 64n) ? size : undefined;
}

/** kubectl prints a fractional key in the fewest digits that identify a 32-bit float. */
function goFloat32(value: number): string {
  const single = Math.fround(value);
  let digits = 1;
  while (digits < 9 && Math.fround(Number(single.toPrecision(digits))) !== single) digits++;
  const shortest = Number(single.toPrecision(digits));
  const size = Math.abs(shortest);
  if (size === 0 || (size >= 1e-4 && size < 1e6)) return String(shortest);
  return shortest.toExponential().replace(/(?<=e[-+])\d$/, '0$&');
}

import type { Json } from './json.ts';

const DECIMAL = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

/** A Kubernetes quantity, such as `500m` or `1Gi`, as a number. */
export function parseQuantity(value: Json | undefined): number | undefined {
  if (typeof value === 'number') return value;
  const [, digits, unit = ''] =
    /^([+-]?[\d.]+(?:[eE][+-]?\d+)?)([A-Za-z]*)$/.exec(typeof value === 'string' ? value : '') ?? [];
  if (digits === undefined) return undefined;
  if (BINARY.includes(unit)) return Number(digits) * 1024 ** (BINARY.indexOf(unit) + 1);
  // Rounded, so that `100m` and `0.1` are the same number.
  return DECIMAL.includes(unit)
    ? Number((Number(digits) * 1000 ** (DECIMAL.indexOf(unit) - 3)).toPrecision(15))
    : undefined;
}

import type { Json } from '../util/json.ts';

const DECIMAL = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const QUANTITY = /^([+-]?[\d.]+(?:[eE][+-]?\d+)?)([KMGTPE]i|[numkMGTPE])?$/;

/** A Kubernetes quantity, such as `500m` or `1Gi`, as a number. */
export function parseQuantity(value: Json | undefined): number | undefined {
  const [, digits, unit = ''] =
    QUANTITY.exec(typeof value === 'string' || typeof value === 'number' ? String(value) : '') ?? [];
  const amount = BINARY.includes(unit)
    ? Number(digits) * 1024 ** (BINARY.indexOf(unit) + 1)
    : // Rounded, so that `100m` and `0.1` are the same number.
      Number((Number(digits) * 1000 ** (DECIMAL.indexOf(unit) - 3)).toPrecision(15));
  return Number.isFinite(amount) ? amount : undefined;
}

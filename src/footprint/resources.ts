import { type Json, type JsonObject, listAt, objectAt, stringAt, valueAt } from '../util/json.ts';
import type { KubeObject } from '../kube/object.ts';
import { parseQuantity } from '../kube/quantity.ts';

/** Amounts by a quota's names for them, such as `requests.cpu`. */
export type Usage = Record<string, number>;

/** What one pod of a template is charged, with the defaults that admission gives its containers. */
export function usageOf(template: JsonObject | undefined, limitRanges: readonly KubeObject[]): Usage {
  const rules = limitRanges
    .flatMap((range) => listAt(range, 'spec', 'limits'))
    .filter((rule) => stringAt(rule, 'type') === 'Container');
  const defaults = (...keys: string[]): JsonObject =>
    Object.assign({}, ...keys.flatMap((key) => rules.map((rule) => objectAt(rule, key))));
  const ofContainer = (container: Json): Usage => {
    const [requests, limits] = [
      objectAt(container, 'resources', 'requests'),
      objectAt(container, 'resources', 'limits'),
    ];
    return {
      ...amounts('requests', { ...defaults('max', 'default', 'defaultRequest'), ...limits, ...requests }),
      ...amounts('limits', { ...defaults('max', 'default'), ...limits }),
    };
  };
  let [sidecars, busiestStart]: Usage[] = [{}, {}];
  // Init containers run one at a time, each beside the sidecars that started before it.
  for (const container of listAt(template, 'spec', 'initContainers')) {
    const together = combine(sidecars, ofContainer(container), sum);
    if (valueAt(container, 'restartPolicy') === 'Always') sidecars = together;
    busiestStart = combine(busiestStart, together, Math.max);
  }
  const running = listAt(template, 'spec', 'containers').reduce<Usage>(
    (total, container) => combine(total, ofContainer(container), sum),
    sidecars ?? {},
  );
  return template ? { ...combine(running, busiestStart, Math.max), pods: 1 } : {};
}

const sum = (a: number, b: number): number => a + b;

function amounts(prefix: string, quantities: JsonObject): Usage {
  return Object.fromEntries(
    Object.entries(quantities).map(([name, value]) => [`${prefix}.${name}`, parseQuantity(value) ?? 0]),
  );
}

function combine(a: Usage = {}, b: Usage = {}, operation: (x: number, y: number) => number): Usage {
  return Object.fromEntries(
    Object.keys({ ...a, ...b }).map((key) => [key, operation(a[key] ?? 0, b[key] ?? 0)]),
  );
}

export const GIB = 1024 ** 3;

export function describeAmount(resource: string, amount: number): string {
  const round = (value: number): number => Number(value.toFixed(3));
  if (!/(?:memory|storage)$/.test(resource)) return String(round(amount));
  return amount >= GIB ? `${round(amount / GIB)}Gi` : `${round(amount / 1024 ** 2)}Mi`;
}

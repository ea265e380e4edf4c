import * as z from 'zod';
import { describeField, diffFields, type Step } from '../kube/field-diff.ts';
import { configSchema } from '../model/config.ts';
import { redact } from '../redact/redact.ts';
import { isObject, type Json, objectAt, valueAt } from '../util/json.ts';
import { clipped, quoted } from '../util/words.ts';

/** Numbers, switches, shares, durations and the words of an option. Other values may not be for every reader. */
const PLAIN_VALUE = /^(?:[\d.]+[%smhd]?|true|false|L\d|ask|warn|refuse|pull_request|approved_api)$/;

/** What changes between two versions of Proviso's configuration, in words. The policy comes first. */
export function settingChanges(before: Json, after: Json): string[] {
  const schema: Json = JSON.parse(
    JSON.stringify(z.toJSONSchema(configSchema, { io: 'input', unrepresentable: 'any' })),
  );
  const isPolicy = ({ path }: { path: readonly Step[] }): number => Number(path[0] === 'policy');
  return diffFields(withDefaults(before, schema), withDefaults(after, schema))
    .toSorted((a, b) => isPolicy(b) - isPolicy(a))
    .map(({ path, from, to }) => {
      const name = quoted(clipped(redact(describeField(path)), 80));
      const [old, next] = [from, to].map((value) =>
        value === undefined ? 'none' : typeof value !== 'object' && PLAIN_VALUE.exec(String(value))?.[0],
      );
      return old && next ? `${name} ${old} → ${next}` : name;
    });
}

/** A limit that is first written down is compared with the default that held until then. */
function withDefaults(value: Json | undefined, schema: Json | undefined): Json | undefined {
  const properties = objectAt(schema, 'properties');
  if (!properties) return value ?? valueAt(schema, 'default');
  const filled = Object.entries(properties).flatMap(([key, part]) => {
    const own = withDefaults(valueAt(value, key), part);
    return own === undefined ? [] : [[key, own] as const];
  });
  return { ...(isObject(value) && value), ...Object.fromEntries(filled) };
}

import * as z from 'zod';
import { name, section } from './config-parts.ts';
import { distinct } from '../util/words.ts';

const PLACEHOLDER = /\$([A-Za-z]\w*)/g;
/** A double-quoted string, with the operator before it if it is a label matcher's. */
const STRING = /(?:(=~|!~|!=|=)\s*)?"(?:[^"\\]|\\.)*"/g;

/** Whether every parameter is inside a matcher's string, where escaping keeps it data. */
function keepsParametersData(query: string): boolean {
  const rest = query.replace(STRING, (text, operator?: string) =>
    operator || text.search(PLACEHOLDER) < 0 ? '' : '$',
  );
  // Other quotes, or a comment, would make a string of something else.
  return !/[$"'`#]/.test(rest);
}

const querySchema = z.strictObject({
  name,
  description: z.string().max(300).optional(),
  query: z
    .string()
    .max(4000)
    .refine(
      keepsParametersData,
      'may have parameters only in label matchers, as in pod="$name", and no comments or other quotes',
    )
    .refine(
      (query) => /\w\s*=\s*"\$namespace"/.test(query),
      'must have a matcher such as namespace="$namespace"',
    ),
});
export type MetricQuery = z.output<typeof querySchema>;

export const metricsSchema = z.strictObject({
  queries: section(
    z
      .array(querySchema)
      .max(50)
      .refine((all) => new Set(all.map((one) => one.name)).size === all.length, 'must have distinct names'),
    [],
  ),
});

/** Without `namespace`, which every query has. */
export function parametersOf(query: string): string[] {
  return distinct([...query.matchAll(PLACEHOLDER)].flatMap(([, key]) => key ?? [])).filter(
    (key) => key !== 'namespace',
  );
}

/** A value matches only itself, in a regular expression too. */
export function fillQuery(query: string, values: ReadonlyMap<string, string>): string {
  return query.replace(STRING, (text, operator?: string) =>
    text.replace(PLACEHOLDER, (_, key: string) => {
      const value = (values.get(key) ?? '').toWellFormed();
      const literal = operator?.endsWith('~') ? value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&') : value;
      return JSON.stringify(literal).slice(1, -1);
    }),
  );
}

import * as z from 'zod';
import { ProvisoError } from '../../util/errors.ts';
import { compareText } from '../../util/words.ts';

export function pagingKeys(
  usual: number,
  most: number,
): { limit: z.ZodDefault<z.ZodInt>; cursor: z.ZodOptional<z.ZodString> } {
  return {
    limit: z.int().min(1).max(most).default(usual),
    cursor: z.string().max(1000).optional().describe('`nextCursor` of the reply before.'),
  };
}

export const nextCursor = z.string().nullable().describe('Null on the last page.');

export interface Paging {
  limit: number;
  cursor?: string | undefined;
}

export interface Page<T> {
  items: T[];
  nextCursor: string | null;
}

const MARK = 'after ';

/** A cursor holds the last key and not a position, so items that come or go between calls do not shift the pages. */
export function pageOf<T>(
  all: readonly T[],
  keyOf: (item: T) => string,
  { limit, cursor }: Paging,
  order: 'ascending' | 'descending' = 'ascending',
): Page<T> {
  const last = cursor === undefined ? undefined : Buffer.from(cursor, 'base64url').toString();
  if (last?.startsWith(MARK) === false)
    throw new ProvisoError('bad-request', '`cursor` must be the `nextCursor` of an earlier reply');
  const sign = order === 'ascending' ? 1 : -1;
  const rest = all
    .map((item) => ({ item, key: MARK + keyOf(item) }))
    .filter(({ key }) => last === undefined || sign * compareText(key, last) > 0)
    .toSorted((a, b) => sign * compareText(a.key, b.key));
  const end = rest.length > limit ? rest[limit - 1]?.key : undefined;
  return {
    items: rest.slice(0, limit).map(({ item }) => item),
    nextCursor: end === undefined ? null : Buffer.from(end).toString('base64url'),
  };
}

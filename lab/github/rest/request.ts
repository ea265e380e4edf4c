import type { Context, Hono } from 'hono';
import type { z } from 'zod';
import { GitHubError } from '../errors.ts';
import type { Account } from '../records.ts';

export interface ApiEnv {
  Variables: { account: Account };
}
export type Api = Hono<ApiEnv>;

export const OLDEST_VERSION = '2022-11-28';
export const NEWEST_VERSION = '2026-03-10';
const DEFAULT_PAGE_SIZE = 30;
const MAX_PAGE_SIZE = 100;

export function apiVersion(c: Context): string {
  return c.req.header('x-github-api-version') ?? OLDEST_VERSION;
}

export async function bodyOf<Schema extends z.ZodType>(c: Context, schema: Schema): Promise<z.infer<Schema>> {
  const text = await c.req.text();
  let body: unknown;
  try {
    body = text === '' ? {} : JSON.parse(text);
  } catch {
    throw new GitHubError(400, 'Problems parsing JSON');
  }
  return validated(schema, body);
}

export function validated<Schema extends z.ZodType>(schema: Schema, input: unknown): z.infer<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const reasons = result.error.issues.map(
    ({ path, message }) => `For 'properties/${path.join('/')}', ${message}.`,
  );
  throw new GitHubError(422, `Invalid request.\n\n${reasons.join('\n')}`);
}

/** The page of items that the request asks for. Sets the Link header that leads to the others. */
export function pageOf<Item>(c: Context, items: Item[]): Item[] {
  const size = Math.min(positive(c.req.query('per_page')) ?? DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE);
  const page = positive(c.req.query('page')) ?? 1;
  const last = Math.ceil(items.length / size);
  const related = {
    ...(page > 1 && { prev: page - 1, first: 1 }),
    ...(page < last && { next: page + 1, last }),
  };
  const links = Object.entries(related).map(([relation, number]) => {
    const url = new URL(c.req.url);
    url.searchParams.set('page', String(number));
    return `<${url.href}>; rel="${relation}"`;
  });
  if (links.length > 0) c.header('Link', links.join(', '));
  return items.slice((page - 1) * size, page * size);
}

/** Whether an item passes a query filter, which it does when the filter is absent. */
export function matchesQuery(c: Context, name: string, ...values: (string | number | null)[]): boolean {
  const wanted = c.req.query(name);
  return !wanted || values.map(String).includes(wanted);
}

function positive(text: string | undefined): number | undefined {
  return /^[1-9]\d*$/.test(text ?? '') ? Number(text) : undefined;
}

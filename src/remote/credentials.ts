import * as z from 'zod';
import { hostOf, isLoopback, unavailable } from './address.ts';

const byHostSchema = z.record(z.string(), z.object({ username: z.string(), password: z.string() }));

export type Credentials = z.output<typeof byHostSchema>[string];

export function credentialsFor(url: string): Credentials | undefined {
  // Otherwise a pull request could change `https` to `http` and have them sent in the clear.
  if (url.startsWith('http://') && !isLoopback(url)) return undefined;
  return Object.entries(configuredCredentials()).find(
    ([host]) => hostOf(`https://${host}`) === hostOf(url),
  )?.[1];
}

export function basicToken({ username, password }: Credentials): string {
  return Buffer.from(`${username}:${password}`).toString('base64');
}

export function configuredCredentials(): Record<string, Credentials> {
  try {
    return byHostSchema.parse(JSON.parse(process.env.PROVISO_CHART_CREDENTIALS || '{}'));
  } catch {
    // The parser's own message would quote the text.
    throw unavailable('`PROVISO_CHART_CREDENTIALS` must be JSON: a `username` and `password` for each host');
  }
}

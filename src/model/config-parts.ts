import * as z from 'zod';
import { cleanPath } from '../util/file-paths.ts';

export const name = z.string().min(1).max(253);

/** A key with every line under it commented out reads as null. */
export function section<T extends z.ZodType>(schema: T, empty: unknown): z.ZodType<z.output<T>> {
  return z.preprocess((value) => value ?? empty, schema);
}

export const names = section(z.array(name), []);

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };
const DURATION = /^[1-9]\d{0,4}[smhd]$/;

export const durationText = z
  .custom<string>(
    (value) => typeof value === 'string' && DURATION.test(value),
    'must be a duration such as 90s, 15m or 2h',
  )
  .meta({ type: 'string', pattern: DURATION.source });

export function secondsIn(duration: string): number {
  return Number.parseInt(duration, 10) * (UNIT_SECONDS[duration.slice(-1)] ?? 1);
}

export const durationSeconds = durationText.transform(secondsIn);

export const folder = z
  .string()
  .transform(cleanPath)
  .refine((path) => !/^\.\.(\/|$)/.test(path), 'must be inside the repository');

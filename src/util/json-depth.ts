import { checkCount, LIMITS } from './limits.ts';

/** `JSON.parse` takes any depth, and whatever walks its result would run out of stack. */
export function checkDepth(value: unknown, depth = 1): void {
  if (typeof value !== 'object' || value === null) return;
  checkCount(depth, LIMITS.jsonDepth, 'the JSON is nested', 'levels deep');
  for (const child of Object.values(value)) checkDepth(child, depth + 1);
}

import { isGuardedPath } from '../model/config.ts';
import type { Facts } from '../model/facts.ts';
import type { Level } from '../model/verdict.ts';

/** From the rendered effect, never from the name of the action. What nothing classifies is L3. */
export function levelOf({ objects, unknown, files }: Facts): Level {
  if (files.some(isGuardedPath) || objects.some(({ aspects }) => aspects.includes('other'))) return 'L3';
  if (objects.length > 0) return 'L2';
  return unknown.length > 0 ? 'L3' : 'L1';
}

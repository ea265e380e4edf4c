import { onTestFinished } from 'vitest';
import { makeTempFolder } from '../../lab/process/lifetime.ts';

/** An empty folder that goes when the running test ends. */
export function scratchFolder() {
  const { path, remove } = makeTempFolder('scratch-');
  onTestFinished(remove);
  return path;
}

import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { LIMITS } from '../model/limits.ts';
import { run, type RunResult } from '../process/run.ts';
import type { Inputs } from './inputs.ts';

const renderSlots = pLimit(availableParallelism());

// No connection can be made to port 0, so a reference that the walk missed still fetches nothing.
const NO_NETWORK = { HTTP_PROXY: '127.0.0.1:0', HTTPS_PROXY: '127.0.0.1:0', GIT_ALLOW_PROTOCOL: 'none' };

/** Runs a renderer on a copy of the target's files, with none of this process's credentials. */
export function runRenderer(program: string, args: string[], inputs: Inputs): Promise<RunResult> {
  return renderSlots(async () => {
    const root = realpathSync(mkdtempSync(join(tmpdir(), 'proviso-render-')));
    try {
      await inputs.writeTo(root);
      const env = { PATH: process.env.PATH, HOME: join(root, '.git'), ...NO_NETWORK };
      const result = await run(program, args, { cwd: root, env, timeoutSeconds: LIMITS.renderSeconds });
      return { ...result, stderr: result.stderr.replaceAll(`${root}/`, '').replaceAll(root, '.') };
    } finally {
      rmSync(root, { recursive: true, force: true });
    }
  });
}

import { spawn } from 'node:child_process';
import { buffer, text } from 'node:stream/consumers';

export interface GitCall {
  env?: Record<string, string | undefined>;
  input?: Uint8Array | string;
}

export interface GitResult {
  status: number | null;
  stdout: Buffer<ArrayBuffer>;
  stderr: string;
}

/** Leaves out the user's own configuration, which could sign commits or restyle diffs. */
export function environmentFor(gitDir: string): NodeJS.ProcessEnv {
  return {
    PATH: process.env.PATH,
    GIT_DIR: gitDir,
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
  };
}

export async function runGit(gitDir: string, args: string[], call: GitCall = {}): Promise<GitResult> {
  const child = spawn('git', args, { env: { ...environmentFor(gitDir), ...call.env } });
  // Git may exit without reading its input; its status says why.
  child.stdin.on('error', () => undefined).end(call.input);
  const exit = new Promise<number | null>((resolve, reject) =>
    child.on('error', reject).on('close', resolve),
  );
  const [status, stdout, stderr] = await Promise.all([exit, buffer(child.stdout), text(child.stderr)]);
  return { status, stdout, stderr };
}

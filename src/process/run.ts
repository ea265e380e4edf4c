import { execFile } from 'node:child_process';
import { ProvisoError } from '../model/errors.ts';
import { describeBytes, LIMITS } from '../model/limits.ts';

export interface RunOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  input?: string | Uint8Array;
  timeoutSeconds?: number;
  /** At the time limit it is interrupted, and has this long to end by itself. */
  graceSeconds?: number;
  mostBytes?: number;
}

export interface RunResult {
  status: number;
  stdout: Buffer;
  stderr: string;
  wasStopped: boolean;
}

/** Runs a program without a shell, within a time and an output limit. Any exit status is a result. */
export function run(program: string, args: readonly string[], options: RunOptions): Promise<RunResult> {
  const {
    cwd,
    env,
    input,
    timeoutSeconds = 120,
    graceSeconds = 0,
    mostBytes = LIMITS.renderedBytes,
  } = options;
  const limits = { timeout: (timeoutSeconds + graceSeconds) * 1000, maxBuffer: mostBytes };
  return new Promise((resolve, reject) => {
    const child = execFile(
      program,
      args,
      { cwd, env, encoding: 'buffer', killSignal: 'SIGKILL', ...limits },
      (error, stdout, stderr) => {
        clearTimeout(interrupt);
        const status = error ? error.code : 0;
        if (typeof status === 'number')
          return resolve({ status, stdout, stderr: stderr.toString().trim(), wasStopped: child.killed });
        const causes: Record<string, string> = {
          ENOENT: 'is not installed, or not on PATH',
          ERR_CHILD_PROCESS_STDIO_MAXBUFFER: `printed more than ${describeBytes(limits.maxBuffer)}`,
        };
        const stopped = error?.killed
          ? `did not finish in ${timeoutSeconds} s`
          : `failed (${status ?? error?.signal})`;
        reject(new ProvisoError('unavailable', `\`${program}\` ${causes[status ?? ''] ?? stopped}`));
      },
    );
    const interrupt =
      graceSeconds > 0 ? setTimeout(() => child.kill('SIGINT'), timeoutSeconds * 1000) : undefined;
    // A program that exits without reading its input is reported by its status.
    child.stdin?.on('error', () => undefined).end(input);
  });
}

import { basename } from 'node:path';
import { findProgram, labEnvironment } from './environment.ts';
import { spawnChild } from './lifetime.ts';

export interface CommandOptions {
  /** The program's home and, unless `cwd` is given, its working directory. */
  dir: string;
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  stdin?: string | undefined;
  /** Ends the program early. */
  signal?: AbortSignal;
}

export interface CommandResult {
  status: number | null;
  stdout: string;
  /** Standard output and standard error, as a terminal would show them. */
  output: string;
}

/** Runs a program to its end, whatever its exit status. */
export async function tryCommand(
  command: string,
  args: string[],
  { dir, cwd = dir, env, stdin, signal }: CommandOptions,
): Promise<CommandResult> {
  signal?.throwIfAborted();
  const child = spawnChild(findProgram(command), args, {
    cwd,
    env: { ...labEnvironment(dir), ...env },
    stdio: ['pipe', 'pipe', 'pipe'],
  });
  let stdout = '';
  let output = '';
  child.process.stdout?.setEncoding('utf8').on('data', (text: string) => {
    stdout += text;
    output += text;
  });
  child.process.stderr?.setEncoding('utf8').on('data', (text: string) => (output += text));
  // A program that exits before reading its input says why in its status.
  child.process.stdin?.on('error', () => {}).end(stdin);
  const abort = (): void => void child.kill();
  signal?.addEventListener('abort', abort);
  const status = await child.ended;
  signal?.removeEventListener('abort', abort);
  return { status, stdout, output };
}

/** Runs a program and gives its standard output; a failure throws with all that it printed. */
export async function runCommand(command: string, args: string[], options: CommandOptions): Promise<string> {
  const { status, stdout, output } = await tryCommand(command, args, options);
  if (status !== 0) throw new Error(`${[basename(command), ...args].join(' ')} failed:\n${output.trim()}`);
  return stdout;
}

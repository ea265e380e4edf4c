import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { GitHubStandIn, Run, Runner } from './github/server.ts';
import { projectPath } from './paths.ts';
import { runCommand, tryCommand } from './process/command.ts';

export interface RunnerOptions {
  dir: string;
  github: GitHubStandIn;
  /** The app's URL. */
  server: string;
  kubeconfig: string;
}

/** Stands in for GitHub Actions: does what the workflow template does, in a fresh clone for each run. */
export function createRunner(options: RunnerOptions): { runCi: Runner; stop: () => Promise<void> } {
  mkdirSync(options.dir, { recursive: true });
  const stopping = new AbortController();
  const jobs = new Set<Promise<unknown>>();
  return {
    runCi(run: Run): ReturnType<Runner> {
      const job = runJob(run, options, stopping.signal).finally(() => jobs.delete(job));
      jobs.add(job);
      return job;
    },
    async stop(): Promise<void> {
      stopping.abort();
      await Promise.allSettled(jobs);
    },
  };
}

async function runJob(run: Run, options: RunnerOptions, signal: AbortSignal): ReturnType<Runner> {
  signal.throwIfAborted();
  const dir = mkdtempSync(join(options.dir, 'run-'));
  const cwd = join(dir, 'workspace');
  // In a header, so that the clone keeps no credential.
  const credential = `http.extraHeader=Authorization: Basic ${btoa(`x-access-token:${run.env.GITHUB_TOKEN}`)}`;
  try {
    await runCommand('git', ['-c', credential, 'clone', options.github.publicCloneUrl, cwd], { dir, signal });
    const { status, output } = await tryCommand(process.execPath, [projectPath('bin/proviso'), 'ci'], {
      dir,
      cwd,
      signal,
      env: {
        ...run.env,
        PROVISO_SERVER: options.server,
        PROVISO_JOB: run.inputs.id,
        KUBECONFIG: options.kubeconfig,
      },
    });
    return { ok: status === 0, log: output };
  } finally {
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }
}

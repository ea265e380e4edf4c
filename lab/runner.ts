import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectPath } from '../src/paths.ts';
import type { GitHubStandIn, Run, Runner } from './github/server.ts';
import { runCommand, tryCommand } from './process/command.ts';
import { nodeFlags } from './short-lived.ts';

export interface RunnerOptions {
  dir: string;
  github: GitHubStandIn;
  /** The app's URL. */
  server: string;
  kubeconfig: string;
  /** The identity of an approved action. */
  actKubeconfig?: string;
  /** For Terraform's jobs. */
  env?: NodeJS.ProcessEnv;
  /** In place of the step that runs `proviso apply`. */
  applyStep?: (planId: string, proviso: Proviso, dir: string) => ReturnType<Proviso>;
}

type Proviso = (args: string[], env?: NodeJS.ProcessEnv) => ReturnType<typeof tryCommand>;

const PLAN_KEY = randomBytes(32).toString('hex');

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

/** The variables that the workflow template gives a job of this kind. */
export function environmentOf(run: Run, options: RunnerOptions): NodeJS.ProcessEnv {
  const identity = /^(?:plan|apply)$/.test(run.inputs.kind ?? '')
    ? { PROVISO_PLAN_KEY: PLAN_KEY, ...options.env }
    : {
        KUBECONFIG: options.kubeconfig,
        ...(run.inputs.kind === 'act' && { PROVISO_ACT_KUBECONFIG: options.actKubeconfig }),
      };
  return { ...run.env, PROVISO_SERVER: options.server, PROVISO_JOB: run.inputs.id, ...identity };
}

async function runJob(run: Run, options: RunnerOptions, signal: AbortSignal): ReturnType<Runner> {
  signal.throwIfAborted();
  const dir = mkdtempSync(join(options.dir, 'run-'));
  const cwd = join(dir, 'workspace');
  // In a header, so that the clone keeps no credential.
  const credential = `http.extraHeader=Authorization: Basic ${btoa(`x-access-token:${run.env.GITHUB_TOKEN}`)}`;
  try {
    await runCommand('git', ['-c', credential, 'clone', options.github.publicCloneUrl, cwd], { dir, signal });
    const outputs = join(dir, 'outputs');
    writeFileSync(outputs, '');
    const proviso: Proviso = (args, more) =>
      tryCommand(process.execPath, [...nodeFlags(), projectPath('bin/proviso'), ...args], {
        dir,
        cwd,
        signal,
        env: { ...environmentOf(run, options), GITHUB_OUTPUT: outputs, RUNNER_TEMP: dir, ...more },
      });
    const job = await proviso(['ci']);
    const planId = /^plan-id=(.+)/m.exec(readFileSync(outputs, 'utf8'))?.[1];
    if (planId === undefined) return { ok: job.status === 0, log: job.output };
    const applied = await (options.applyStep?.(planId, proviso, dir) ?? proviso(['apply', planId]));
    return { ok: applied.status === 0, log: job.output + applied.output };
  } finally {
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }
}

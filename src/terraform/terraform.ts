import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { attempt, ProvisoError } from '../util/errors.ts';
import type { Applied } from '../model/job.ts';
import { type Json, stringAt } from '../util/json.ts';
import { LIMITS } from '../util/limits.ts';
import type { Workspace } from '../model/terraform.ts';
import { describeDuration } from '../util/words.ts';
import { certificateEnvironment } from '../network/certificates.ts';
import { run, type RunResult } from '../process/run.ts';
import { errorsOf, messagesOf, secretsIn, withoutKeys } from './messages.ts';

const LOCK = '-lock-timeout=30s';

// What is Proviso's or the runner's is not for the workspace's code, and a log would hold values.
const WITHHELD =
  /^(?:PROVISO_|ACTIONS_|INPUT_|TF_LOG|KUBECONFIG$|GITHUB_(?:TOKEN|ENV|OUTPUT|PATH|STEP_SUMMARY)$)/;

export class TerraformFailure extends ProvisoError {
  /** Whether the configuration is at fault, as opposed to a lock, a provider or the network. */
  readonly isInCode: boolean;

  constructor(message: string, isInCode = false) {
    super('unavailable', message);
    this.isInCode = isInCode;
  }
}

/** Where one workspace is worked on. It is plain data, so that another process can carry on. */
export interface WorkspaceRun {
  workspace: Workspace;
  /** A checkout of the whole repository. */
  root: string;
  /** The workspace's own folder for providers, modules and its plan. */
  scratch: string;
  pluginCache: string;
}

export function planFileOf({ scratch }: WorkspaceRun): string {
  return join(scratch, 'plan');
}

export async function init(site: WorkspaceRun): Promise<void> {
  await Promise.all(
    [site.scratch, site.pluginCache].map((dir) => mkdir(dir, { recursive: true, mode: 0o700 })),
  );
  await succeed(site, [
    'init',
    '-input=false',
    '-json',
    ...site.workspace.backendConfig.map((file) => `-backend-config=${file}`),
  ]);
}

/** After `init`: the state's path from the workspace's folder, if it is kept there. */
export async function stateInFolder({ scratch }: WorkspaceRun): Promise<string | undefined> {
  const record = join(scratch, 'terraform.tfstate');
  const settings: Json = existsSync(record) ? JSON.parse(await readFile(record, 'utf8')) : null;
  if ((stringAt(settings, 'backend', 'type') ?? 'local') !== 'local') return undefined;
  const path = stringAt(settings, 'backend', 'config', 'path') ?? 'terraform.tfstate';
  return isAbsolute(path) ? undefined : path;
}

/** Saves a plan, and gives its JSON, which holds secrets. */
export async function plan(site: WorkspaceRun, targets: readonly string[] = []): Promise<Json> {
  const varFiles = site.workspace.varFiles.map((file) => `-var-file=${file}`);
  const only = targets.map((address) => `-target=${address}`);
  await succeed(site, [
    'plan',
    '-input=false',
    '-json',
    LOCK,
    `-out=${planFileOf(site)}`,
    ...varFiles,
    ...only,
  ]);
  return JSON.parse((await succeed(site, ['show', '-json', planFileOf(site)])).stdout.toString());
}

/** Undefined where Infracost has no answer, which leaves the plan unpriced. */
export async function infracostOf(site: WorkspaceRun, planJson: Json): Promise<Json | undefined> {
  const path = join(site.scratch, 'plan.json');
  await writeFile(path, JSON.stringify(planJson));
  const result = await attempt(
    run('infracost', ['diff', '--path', path, '--format', 'json'], {
      cwd: site.scratch,
      env: environmentOf(site),
    }),
  );
  return result instanceof ProvisoError || result.status !== 0
    ? undefined
    : JSON.parse(result.stdout.toString());
}

/** `shown` are the addresses that the plan's facts give in full. */
export async function apply(site: WorkspaceRun, shown: ReadonlySet<string>): Promise<Applied> {
  const result = await attempt(command(site, ['apply', '-input=false', '-json', LOCK, planFileOf(site)]));
  if (result instanceof ProvisoError)
    return { outcome: 'applied', done: null, failed: [], error: result.message };
  const messages = messagesOf(result);
  const steps = (type: string): Applied['failed'] =>
    messages
      .filter((message) => message.type === type)
      .map(({ hook }) => {
        const address = stringAt(hook, 'resource', 'addr') ?? '';
        return {
          address: shown.has(address) ? address : withoutKeys(address),
          action: stringAt(hook, 'action') ?? '',
        };
      });
  return {
    outcome: 'applied',
    done: steps('apply_complete'),
    failed: steps('apply_errored'),
    error: result.status === 0 ? null : failureOf(site, 'apply', result).message,
  };
}

async function succeed(site: WorkspaceRun, args: [string, ...string[]]): Promise<RunResult> {
  const result = await command(site, args);
  if (result.status !== 0) throw failureOf(site, args[0], result);
  return result;
}

function failureOf(
  { workspace: { tool, timeout } }: WorkspaceRun,
  verb: string,
  result: RunResult,
): TerraformFailure {
  if (result.wasStopped)
    return new TerraformFailure(`\`${tool} ${verb}\` did not finish in ${describeDuration(timeout)}`);
  const { text, isInCode } = errorsOf(result, secretsIn(process.env));
  return new TerraformFailure(
    `\`${tool} ${verb}\` failed: ${text}`,
    isInCode && !/lock|provider|credentials/i.test(text),
  );
}

async function command(site: WorkspaceRun, args: string[]): Promise<RunResult> {
  const { tool, path, timeout } = site.workspace;
  const cwd = join(site.root, path);
  if (!existsSync(cwd))
    throw new TerraformFailure('its folder does not exist, so what it manages would be left behind');
  // Killed outright, it would leave the state locked.
  return run(tool, args, {
    cwd,
    env: environmentOf(site),
    timeoutSeconds: timeout,
    graceSeconds: 60,
    mostBytes: LIMITS.planBytes,
  });
}

function environmentOf({ scratch, pluginCache }: WorkspaceRun): NodeJS.ProcessEnv {
  return {
    TF_PLUGIN_CACHE_DIR: pluginCache,
    ...certificateEnvironment(),
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !WITHHELD.test(name))),
    TF_DATA_DIR: scratch,
    TF_IN_AUTOMATION: '1',
    CHECKPOINT_DISABLE: '1',
  };
}

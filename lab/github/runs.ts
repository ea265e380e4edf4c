import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { messageOf } from '../../src/util/errors.ts';
import { requireWrite } from './accounts.ts';
import { found, GitHubError } from './errors.ts';
import { shortRef } from './git/repository.ts';
import type { Hub } from './hub.ts';
import { idTokenRequestUrl, workflowRef } from './oidc.ts';
import { runPayload, workflowId } from './payloads/runs.ts';
import { type Account, type Run, type Runner, timestamp } from './records.ts';
import { sendWebhook } from './webhooks.ts';
import { Inputs, planDispatch } from './workflow-file.ts';

export const DispatchRequest = z.object({
  ref: z.string(),
  inputs: Inputs.default({}),
  return_run_details: z.boolean().optional(),
});

const WORKFLOWS = '.github/workflows/';

export function findRun(hub: Hub, id: string | undefined): Run {
  return found(hub.runs.find((run) => String(run.id) === id));
}

/** The path of a workflow named by file or by id. GitHub knows only those on the default branch. */
export async function findWorkflow(hub: Hub, nameOrId: string): Promise<string> {
  const tip = found(await hub.git.tip(hub.git.defaultBranch));
  const listing = (await hub.git.answer(['ls-tree', '-z', '--name-only', tip, WORKFLOWS])) ?? '';
  const paths = listing.split('\0').filter((path) => /\.ya?ml$/.test(path));
  return found(
    paths.find((path) => [path, path.slice(WORKFLOWS.length), `${workflowId(path)}`].includes(nameOrId)),
  );
}

export async function dispatchWorkflow(
  hub: Hub,
  actor: Account,
  workflowPath: string,
  request: z.infer<typeof DispatchRequest>,
): Promise<Run> {
  requireWrite(actor);
  const target = await hub.git.findRef(request.ref);
  if (!target || target.ref.startsWith('refs/pull/'))
    throw new GitHubError(422, `No ref found for: ${request.ref}`);
  const source = found(await hub.git.readFile(target.sha, workflowPath));
  const now = timestamp();
  const run: Run = {
    ...planDispatch(hub, workflowPath, source, request.inputs),
    ...target,
    id: hub.nextId(),
    attempt: 1,
    number: hub.runs.filter((each) => each.workflowPath === workflowPath).length + 1,
    workflowPath,
    actor,
    env: {},
    status: 'queued',
    conclusion: null,
    log: '',
    dispatchedAt: Date.now(),
    createdAt: now,
    updatedAt: now,
  };
  const jobToken = hub.accounts.issueToken(hub.accounts.actions);
  run.env = jobEnvironment(hub, run, jobToken);
  hub.runs.push(run);
  // The dispatch is answered before its job starts. With no runner, the run stays queued.
  const { runner } = hub;
  if (runner) setImmediate(() => void execute(hub, run, runner, jobToken));
  return run;
}

async function execute(hub: Hub, run: Run, runner: Runner, jobToken: string): Promise<void> {
  run.status = 'in_progress';
  try {
    const { ok, log } = await runner(run);
    run.conclusion = ok ? 'success' : 'failure';
    run.log = log;
  } catch (error) {
    run.conclusion = 'failure';
    run.log = `The runner failed: ${messageOf(error)}`;
  }
  run.status = 'completed';
  run.updatedAt = timestamp();
  hub.accounts.revokeToken(jobToken);
  sendWebhook(hub, 'workflow_run', run.actor, {
    action: 'completed',
    workflow: { id: workflowId(run.workflowPath), name: run.workflowName, path: run.workflowPath },
    workflow_run: runPayload(hub, run),
  });
}

function jobEnvironment(hub: Hub, run: Run, jobToken: string): Record<string, string> {
  return {
    CI: 'true',
    GITHUB_ACTIONS: 'true',
    GITHUB_ACTOR: run.actor.login,
    GITHUB_API_URL: hub.api,
    GITHUB_EVENT_NAME: 'workflow_dispatch',
    GITHUB_REF: run.ref,
    GITHUB_REF_NAME: shortRef(run.ref),
    GITHUB_REPOSITORY: hub.repository,
    GITHUB_REPOSITORY_ID: String(hub.repositoryId),
    GITHUB_RUN_ATTEMPT: String(run.attempt),
    GITHUB_RUN_ID: String(run.id),
    GITHUB_SERVER_URL: hub.web,
    GITHUB_SHA: run.sha,
    GITHUB_TOKEN: jobToken,
    GITHUB_WORKFLOW: run.workflowName,
    GITHUB_WORKFLOW_REF: workflowRef(hub, run),
    ACTIONS_ID_TOKEN_REQUEST_URL: idTokenRequestUrl(hub, run),
    ACTIONS_ID_TOKEN_REQUEST_TOKEN: randomBytes(24).toString('hex'),
  };
}

import { WORKFLOW_FILE, WORKFLOW_PATH } from '../model/config.ts';
import { messageOf, ProvisoError } from '../util/errors.ts';
import { isObject, numberAt, stringAt } from '../util/json.ts';
import { ignoring, statusOf } from './faults.ts';
import type { Repo } from './github.ts';

export interface WorkflowRun {
  id: number;
  url: string;
}

interface Dispatch {
  id: string;
  kind: string;
}

/** Starts the workflow of the default branch, so that a pull request cannot alter its own judge. */
export async function dispatch(
  { api, at, defaultBranch }: Repo,
  { id, kind }: Dispatch,
): Promise<WorkflowRun | undefined> {
  const { data } = await api.actions
    .createWorkflowDispatch({ ...at, workflow_id: WORKFLOW_FILE, ref: defaultBranch, inputs: { id, kind } })
    .catch((error: unknown) => {
      if (![403, 404, 422].includes(statusOf(error) ?? 0)) throw error;
      throw new ProvisoError(
        'bad-config',
        `\`${WORKFLOW_PATH}\` could not be started from the default branch: ${messageOf(error).split(' - http')[0]}`,
      );
    });
  const answer: unknown = data;
  const runId = isObject(answer) ? numberAt(answer, 'workflow_run_id') : undefined;
  return isObject(answer) && runId !== undefined
    ? { id: runId, url: stringAt(answer, 'html_url') ?? '' }
    : undefined;
}

/** Finds the run of a dispatch whose answer was lost. The workflow puts the job's id in the name of its run. */
export async function findRun(
  { api, at, defaultBranch, botLogin }: Repo,
  id: string,
): Promise<WorkflowRun | undefined> {
  const filter = { event: 'workflow_dispatch', branch: defaultBranch, actor: botLogin, per_page: 100 };
  const reply = await api.actions
    .listWorkflowRuns({ ...at, workflow_id: WORKFLOW_FILE, ...filter })
    .catch(ignoring(404));
  const run = reply?.data.workflow_runs.find(({ display_title }) => display_title.endsWith(id));
  return run && { id: run.id, url: run.html_url };
}

/** Gives a run's conclusion, or undefined while it is still running. */
export async function conclusionOf({ api, at }: Repo, runId: number): Promise<string | undefined> {
  const reply = await api.actions.getWorkflowRun({ ...at, run_id: runId }).catch(ignoring(404));
  if (!reply) return 'deleted';
  return reply.data.status === 'completed' ? (reply.data.conclusion ?? 'completed') : undefined;
}

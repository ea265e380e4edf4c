import type { Probot } from 'probot';
import type { App } from '../flows/app/app.ts';
import { CHECK_NAME } from '../model/check.ts';

/** An event is only a reason to look again. It is in the queue, and so in the store, before it is answered. */
export function handleEvents(probot: Probot, { store, settings }: App): void {
  const { pullRequests, jobs, queue } = store;
  const reconcileAll = async (ids: string[]): Promise<void> => {
    for (const id of ids) await queue.now(id);
  };
  const recheck = async (ids: string[]): Promise<void> => {
    for (const id of ids) await pullRequests.askForRecheck(id);
    await reconcileAll(ids);
  };

  probot.on(
    ['pull_request.synchronize', 'pull_request.edited', 'pull_request.closed', 'pull_request.reopened'],
    async ({ payload }) =>
      reconcileAll(await pullRequests.onBranch(payload.repository.id, payload.pull_request.head.ref)),
  );

  probot.on('push', async ({ payload: { ref, repository } }) => {
    if (ref === `refs/heads/${repository.default_branch}`)
      await reconcileAll(await pullRequests.unfinished(repository.id));
  });

  probot.on('workflow_run.completed', async ({ payload }) => {
    const job = await jobs.ofRun(payload.workflow_run.id);
    if (job && !job.result) await queue.now(job.pullRequestId);
  });

  probot.on('check_run.rerequested', async ({ payload: { check_run: run } }) => {
    if (run.name === CHECK_NAME && run.app?.id === settings.appId) await recheck([run.external_id]);
  });

  probot.on('check_suite.rerequested', async ({ payload: { check_suite: suite, repository } }) => {
    if (suite.app.id === settings.appId)
      await recheck(await pullRequests.onBranch(repository.id, suite.head_branch ?? ''));
  });
}

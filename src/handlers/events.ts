import type { Probot } from 'probot';
import type { App } from '../flows/app/app.ts';
import { getPull } from '../github/pulls.ts';
import { commandsIn } from '../intent/command.ts';
import { CHECK_NAME, RECHECK_BUTTON } from '../model/check.ts';
import { idOfBranch } from '../model/proposal.ts';
import { redact } from '../model/redact.ts';

interface RepositoryData {
  id: number;
  full_name: string;
}

const PULL_EVENTS = [
  'pull_request.opened',
  'pull_request.reopened',
  'pull_request.synchronize',
  'pull_request.edited',
  'pull_request.closed',
  'pull_request_review.submitted',
  'pull_request_review.dismissed',
] as const;

/** An event only stores what happened and asks for a reconcile. Both are in the store before it is answered. */
export function handleEvents(probot: Probot, { store, settings, github }: App): void {
  const { pullRequests, events, jobs, queue } = store;
  const reconcileAll = async (ids: string[]): Promise<void> => {
    for (const id of ids) await queue.now(id);
  };
  const recheck = async (ids: string[]): Promise<void> => {
    for (const id of ids) await pullRequests.askForRecheck(id);
    await reconcileAll(ids);
  };

  /** The id of a pull request's record, which is made if this is the first that is heard of it. */
  async function track(
    repository: RepositoryData,
    number: number,
    ownBranch: string | null,
  ): Promise<string> {
    const known = await pullRequests.idOf(repository.id, number, ownBranch);
    if (known !== undefined) return known;
    const record = {
      repositoryId: repository.id,
      repository: repository.full_name,
      branch: ownBranch ?? '',
      number,
    };
    // A proposal that the store has lost keeps its id.
    for (const id of [idOfBranch(record.branch) ?? [], `pull-${repository.id}-${number}`].flat())
      await pullRequests.add({ ...record, id });
    return (await pullRequests.idOf(repository.id, number, ownBranch)) ?? '';
  }

  /** A comment does not name the branch, by which a proposal is known until its number is stored. */
  async function ownBranchOf({ full_name: name }: RepositoryData, number: number): Promise<string | null> {
    const remote = await github
      .repo(name)
      .then((repo) => repo && getPull(repo, number))
      .catch(() => undefined);
    return remote && !remote.isFork ? remote.branch : null;
  }

  probot.on([...PULL_EVENTS], async ({ payload }) => {
    const { repository, pull_request: pull, sender } = payload;
    const id = await track(
      repository,
      pull.number,
      pull.head.repo?.id === repository.id ? pull.head.ref : null,
    );
    if (payload.action === 'synchronize' && sender?.type === 'User')
      await events.add(id, `push ${payload.after}`, { type: 'push', login: sender.login });
    await queue.now(id);
  });

  probot.on('issue_comment.created', async ({ payload: { repository, issue, comment } }) => {
    const commands = comment.user?.type === 'User' ? commandsIn(comment.body) : [];
    if (commands.length === 0 || !comment.user) return;
    const id =
      (await pullRequests.idOf(repository.id, issue.number, null)) ??
      (issue.pull_request &&
        (await track(repository, issue.number, await ownBranchOf(repository, issue.number))));
    // Of the issues that are no pull requests, only a ticket's takes commands.
    if (id === undefined) return;
    for (const [index, { name, rest }] of commands.entries()) {
      await events.add(id, `${comment.id}.${index}`, {
        type: 'command',
        login: comment.user.login,
        commentId: comment.id,
        name: redact(name),
        rest: redact(rest),
      });
    }
    await queue.now(id);
  });

  // People with write access can edit or delete the card, and it is then put right.
  probot.on(
    ['issue_comment.edited', 'issue_comment.deleted'],
    async ({ payload: { repository, issue, comment, sender } }) => {
      const id =
        comment.user?.type === 'Bot' && sender.login !== comment.user.login
          ? await pullRequests.idOf(repository.id, issue.number, null)
          : undefined;
      if (id !== undefined) await queue.now(id);
    },
  );

  probot.on(['issues.closed', 'issues.deleted'], async ({ payload: { repository, issue } }) => {
    const id = await pullRequests.idOf(repository.id, issue.number, null);
    if (id !== undefined) await queue.now(id);
  });

  probot.on('push', async ({ payload: { ref, repository } }) => {
    const branch = ref.replace(/^refs\/heads\//, '');
    await reconcileAll(
      await (branch === repository.default_branch
        ? pullRequests.unfinished(repository.id)
        : pullRequests.aimedAt(repository.id, branch)),
    );
  });

  probot.on('merge_group.checks_requested', async ({ payload: { merge_group: group, repository } }) => {
    const number = Number(/\/pr-(\d+)-[\da-f]+$/.exec(group.head_ref)?.[1]);
    if (!number || !repository) return;
    const mergeGroup = {
      number,
      head: group.head_sha,
      base: group.base_sha,
      baseBranch: group.base_ref.replace(/^refs\/heads\//, ''),
    };
    const id = `group-${repository.id}-${group.head_sha}`;
    await pullRequests.add({
      id,
      repositoryId: repository.id,
      repository: repository.full_name,
      branch: group.head_ref,
      mergeGroup,
    });
    await queue.now(id);
  });

  probot.on('workflow_run.completed', async ({ payload }) => {
    const job = await jobs.ofRun(payload.workflow_run.id);
    if (job && !job.result) await queue.now(job.pullRequestId);
  });

  probot.on(['check_run.rerequested', 'check_run.requested_action'], async ({ payload }) => {
    const run = payload.check_run;
    const isRecheck =
      payload.action === 'rerequested' || payload.requested_action?.identifier === RECHECK_BUTTON.identifier;
    if (isRecheck && run.name === CHECK_NAME && run.app?.id === settings.appId)
      await recheck([run.external_id]);
  });

  probot.on('check_suite.rerequested', async ({ payload: { check_suite: suite, repository } }) => {
    if (suite.app.id === settings.appId)
      await recheck(await pullRequests.onBranch(repository.id, suite.head_branch ?? ''));
  });
}

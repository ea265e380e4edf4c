import { readFileSync } from 'node:fs';
import type { Answers } from '../../lab/github/open-questions.ts';
import { ignoring } from '../../src/github/faults.ts';
import { projectPath } from '../../src/paths.ts';
import { type Json, stringAt } from '../../src/util/json.ts';
import type { Sandbox, Who } from './sandbox.ts';

const CHECK = 'conformance';
const ENQUEUE =
  'mutation ($id: ID!) { enqueuePullRequest(input: { pullRequestId: $id }) { clientMutationId } }';
const ENTRY = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) { mergeQueueEntry { headCommit { oid } } } }
}`;
const QUEUE_RULE = {
  type: 'merge_queue',
  parameters: {
    check_response_timeout_minutes: 10,
    grouping_strategy: 'ALLGREEN',
    max_entries_to_build: 1,
    max_entries_to_merge: 1,
    merge_method: 'MERGE',
    min_entries_to_merge: 1,
    min_entries_to_merge_wait_minutes: 0,
  },
};

interface Pull {
  number: number;
  nodeId: string;
  head: string;
}

/** Opens the App's pull request on a base of its own, which has these rules for as long as `experiment` runs. */
async function withPull<T>(
  sandbox: Sandbox,
  name: string,
  ruleset: object,
  experiment: (pull: Pull) => Promise<T>,
): Promise<T> {
  const { admin, app, at } = sandbox;
  const [base, branch] = [sandbox.unique(`${name}-base`), sandbox.unique(name)];
  await sandbox.push('admin', `HEAD:refs/heads/${base}`);
  const head = await sandbox.commit(branch);
  await sandbox.push('app', `HEAD:refs/heads/${branch}`);
  const { data: pull } = await app.pulls.create({ ...at, base, head: branch, title: name });
  const { data: made } = await admin.repos.createRepoRuleset({
    ...at,
    bypass_actors: [],
    ...ruleset,
    name: base,
    target: 'branch',
    enforcement: 'active',
    conditions: { ref_name: { include: [`refs/heads/${base}`], exclude: [] } },
  });
  try {
    return await experiment({ number: pull.number, nodeId: pull.node_id, head });
  } finally {
    await admin.repos.deleteRepoRuleset({ ...at, ruleset_id: made.id });
  }
}

function checkRule({ appId }: Sandbox): object {
  const required = [{ context: CHECK, integration_id: appId }];
  return {
    type: 'required_status_checks',
    parameters: { required_status_checks: required, strict_required_status_checks_policy: false },
  };
}

function pass({ app, at }: Sandbox, sha: string): Promise<unknown> {
  return app.checks.create({ ...at, name: CHECK, head_sha: sha, conclusion: 'success' });
}

/** GitHub also refuses a merge while it is still working out whether there are conflicts, so this keeps trying. */
async function merges(sandbox: Sandbox, who: Who, { number }: Pull): Promise<boolean> {
  const request = { ...sandbox.at, pull_number: number };
  return (
    (await sandbox.eventually(() => sandbox[who].pulls.merge(request).catch(ignoring(405)))) !== undefined
  );
}

/** A refusal proves nothing unless the merge works once its cause is gone. */
async function confirmRefusal(sandbox: Sandbox, pull: Pull): Promise<void> {
  if (!(await merges(sandbox, 'admin', pull))) throw new Error('something else bars the merge');
}

export function mergeAsApp(sandbox: Sandbox): Promise<Partial<Answers>> {
  const shipped: object = JSON.parse(readFileSync(projectPath('deploy/ruleset/merge.json'), 'utf8'));
  return withPull(sandbox, 'app-merges', shipped, async (pull) => {
    const writeRoleCoversApps = await merges(sandbox, 'app', pull);
    if (!writeRoleCoversApps) await confirmRefusal(sandbox, pull);
    return { writeRoleCoversApps };
  });
}

export function mergeWhilePending(sandbox: Sandbox): Promise<Partial<Answers>> {
  const { app, at } = sandbox;
  return withPull(sandbox, 'pending-run', { rules: [checkRule(sandbox)] }, async (pull) => {
    await pass(sandbox, pull.head);
    const { data } = await app.checks.create({
      ...at,
      name: CHECK,
      head_sha: pull.head,
      status: 'in_progress',
    });
    if (await merges(sandbox, 'admin', pull)) return { pendingRunBlocks: false };
    await app.checks.update({ ...at, check_run_id: data.id, conclusion: 'success' });
    await confirmRefusal(sandbox, pull);
    return { pendingRunBlocks: true };
  });
}

export function mergeByQueue(sandbox: Sandbox): Promise<Partial<Answers>> {
  const { admin, app, at, eventually } = sandbox;
  return withPull(sandbox, 'queue', { rules: [checkRule(sandbox), QUEUE_RULE] }, async (pull) => {
    const { number } = pull;
    await pass(sandbox, pull.head);
    await admin.graphql(ENQUEUE, { id: pull.nodeId });
    const group = await eventually(async () => {
      const reply = await app.graphql<Json>(ENTRY, { ...at, number });
      return stringAt(reply, 'repository', 'pullRequest', 'mergeQueueEntry', 'headCommit', 'oid');
    });
    if (group === undefined) throw new Error('the queue made no group');
    const activity = await eventually(async () =>
      (await app.repos.listActivities(at)).data.find(({ after }) => after === group),
    );
    await pass(sandbox, group);
    const merger = await eventually(
      async () => (await app.pulls.get({ ...at, pull_number: number })).data.merged_by ?? undefined,
    );
    if (!merger) throw new Error('the queue did not merge');
    return { listsQueueBranches: activity !== undefined, queueMergesAsBot: merger.type === 'Bot' };
  });
}

import { Hono } from 'hono';
import * as z from 'zod';
import { requireWrite } from '../accounts.ts';
import { found, GitHubError } from '../errors.ts';
import type { Hub } from '../hub.ts';
import { enqueue } from '../merge-queue.ts';
import { requirePermission } from '../permissions.ts';
import { findPull } from '../pulls.ts';
import type { Account, Pull } from '../records.ts';
import { type Api, type ApiEnv, bodyOf } from './request.ts';

const Query = z.object({ query: z.string(), variables: z.record(z.string(), z.coerce.string()).default({}) });
type Resolver = (hub: Hub, account: Account, variables: Record<string, string>) => unknown;

const pullWith = (hub: Hub, id: string | undefined): Pull =>
  found(hub.pulls.find((pull) => `PR_${pull.id}` === id));

/** The stand-in does not parse GraphQL. It knows each query by the one field that only that query has. */
const RESOLVERS: Record<string, Resolver> = {
  async enqueuePullRequest(hub, account, { id }) {
    requireWrite(account);
    await enqueue(hub, pullWith(hub, id), account);
    return { enqueuePullRequest: { clientMutationId: null } };
  },
  enablePullRequestAutoMerge(hub, account, { id }) {
    requireWrite(account);
    if (!hub.admin.allowsAutoMerge)
      throw new GitHubError(422, 'Auto merge is not allowed for this repository');
    pullWith(hub, id).autoMergeBy = account;
    return { enablePullRequestAutoMerge: { clientMutationId: null } };
  },
  mergeQueueEntry(hub, account, { number }) {
    requirePermission(hub, account, 'read', 'merge_queues');
    const { queued } = findPull(hub, number);
    const entry = queued ? { headCommit: { oid: queued.head }, baseCommit: { oid: queued.base } } : null;
    return { repository: { pullRequest: { mergeQueueEntry: entry } } };
  },
  lastEditedAt(hub, account, { id }) {
    requirePermission(hub, account, 'read', 'issues', 'pull_requests');
    const { editedAt = null } = found(hub.comments.find((comment) => `IC_${comment.id}` === id));
    return { node: { lastEditedAt: editedAt } };
  },
};

export function graphqlRoutes(hub: Hub): Api {
  return new Hono<ApiEnv>().post(hub.isEnterprise ? '/api/graphql' : '/graphql', async (c) => {
    const { query, variables } = await bodyOf(c, Query);
    try {
      const [, resolve] = found(Object.entries(RESOLVERS).find(([field]) => query.includes(field)));
      return c.json({ data: await resolve(hub, c.get('account'), variables) });
    } catch (error) {
      if (!(error instanceof GitHubError)) throw error;
      const type = { 403: 'FORBIDDEN', 404: 'NOT_FOUND' }[String(error.status)] ?? 'UNPROCESSABLE';
      return c.json({ data: null, errors: [{ type, message: error.message }] });
    }
  });
}

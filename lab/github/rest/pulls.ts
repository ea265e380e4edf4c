import { type Context, Hono } from 'hono';
import { changedFiles, listCommits, unifiedDiff } from '../git/history.ts';
import { shortRef } from '../git/repository.ts';
import type { Hub } from '../hub.ts';
import { listed } from '../lag.ts';
import { mergeability, mergePull, MergeRequest } from '../merge.ts';
import { reviewPayload } from '../payloads/discussion.ts';
import { commitPayload, filePayload } from '../payloads/history.ts';
import type { DeepPartial, Rest } from '../payloads/published.ts';
import { eventPayload, headLabel, listedPullPayload, pullPayload } from '../payloads/pulls.ts';
import { userPayload } from '../payloads/repository.ts';
import { changePull, findPull, forkPoint, NewPull, openPull, PullChange } from '../pulls.ts';
import type { Pull } from '../records.ts';
import { requestReviews, ReviewRequest } from '../review-requests.ts';
import { Dismissal, dismissReview, findReview, NewReview, reviewsOf, submitReview } from '../reviews.ts';
import {
  type Api,
  type ApiEnv,
  apiVersion,
  bodyOf,
  matchesQuery,
  OLDEST_VERSION,
  pageOf,
} from './request.ts';

const MAX_FILES = 3000;
const MAX_COMMITS = 250;

export function pullRoutes(hub: Hub): Api {
  const routes = new Hono<ApiEnv>();
  const pullIn = (c: Context): Pull => findPull(hub, c.req.param('number'));

  routes.get('/pulls', (c) => {
    const state = c.req.query('state') ?? 'open';
    // GitHub ignores a head filter that lacks its `owner:` part.
    const filtersByHead = c.req.query('head')?.includes(':');
    const pulls = listed(hub.pulls, hub.lag)
      .filter((pull) => (state === 'all' || state === pull.state) && matchesQuery(c, 'base', pull.base.ref))
      .filter((pull) => !filtersByHead || matchesQuery(c, 'head', headLabel(hub, pull)));
    if (c.req.query('sort') === 'updated') pulls.sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
    if (c.req.query('direction') !== 'asc') pulls.reverse();
    return c.json(
      pageOf(c, pulls).map((pull) => ({ ...listedPullPayload(hub, pull), ...mergeCommit(c, pull) })),
    );
  });

  routes.post('/pulls', async (c) => {
    const pull = await openPull(hub, c.get('account'), await bodyOf(c, NewPull));
    return c.json(await detailed(hub, c, pull), 201);
  });

  routes.get('/pulls/:number', async (c) => {
    const pull = pullIn(c);
    if (!/vnd\.github(\.v3)?\.diff/.test(c.req.header('accept') ?? ''))
      return c.json(await detailed(hub, c, pull));
    const diff = await unifiedDiff(hub.git, await forkPoint(hub, pull), pull.head.sha);
    return c.body(diff, 200, { 'Content-Type': 'application/vnd.github.diff; charset=utf-8' });
  });

  routes.patch('/pulls/:number', async (c) => {
    await changePull(hub, c.get('account'), pullIn(c), await bodyOf(c, PullChange));
    return c.json(await detailed(hub, c, pullIn(c)));
  });

  routes.get('/pulls/:number/files', async (c) => {
    const files = await changedFiles(hub.git, await forkPoint(hub, pullIn(c)), pullIn(c).head.sha);
    return c.json(pageOf(c, files.slice(0, MAX_FILES)).map(filePayload));
  });

  routes.get('/pulls/:number/commits', async (c) => {
    const commits = await listCommits(hub.git, [`${await forkPoint(hub, pullIn(c))}..${pullIn(c).head.sha}`]);
    return c.json(pageOf(c, commits.slice(0, MAX_COMMITS)).map(commitPayload));
  });

  routes.get('/pulls/:number/merge', (c) => (pullIn(c).merge ? c.body(null, 204) : c.notFound()));

  routes.put('/pulls/:number/merge', async (c) => {
    const sha = await mergePull(hub, c.get('account'), pullIn(c), await bodyOf(c, MergeRequest));
    const message = 'Pull Request successfully merged';
    return c.json({ sha, merged: true, message } satisfies Rest['pull-request-merge-result']);
  });

  routes.get('/pulls/:number/reviews', (c) =>
    c.json(pageOf(c, reviewsOf(hub, pullIn(c))).map((review) => reviewPayload(hub, review))),
  );

  routes.post('/pulls/:number/reviews', async (c) => {
    const review = await submitReview(hub, c.get('account'), pullIn(c), await bodyOf(c, NewReview));
    return c.json(reviewPayload(hub, review));
  });

  routes.put('/pulls/:number/reviews/:id/dismissals', async (c) => {
    const review = findReview(hub, pullIn(c), c.req.param('id'));
    await bodyOf(c, Dismissal);
    dismissReview(hub, c.get('account'), review);
    return c.json(reviewPayload(hub, review));
  });

  routes.post('/pulls/:number/requested_reviewers', async (c) => {
    requestReviews(hub, c.get('account'), pullIn(c), await bodyOf(c, ReviewRequest));
    return c.json(listedPullPayload(hub, pullIn(c)), 201);
  });

  routes.get('/activity', (c) => {
    const activities = listed(hub.activities, hub.lag).filter(({ ref }) =>
      matchesQuery(c, 'ref', ref, shortRef(ref)),
    );
    return c.json(
      pageOf(c, activities.toReversed()).map(
        ({ type, actor, createdAt, ...rest }): DeepPartial<Rest['activity']> => ({
          ...rest,
          activity_type: type,
          timestamp: createdAt,
          actor: userPayload(actor),
        }),
      ),
    );
  });

  routes.get('/issues/:number/events', (c) =>
    c.json(pageOf(c, listed(pullIn(c).events, hub.lag)).map((event) => eventPayload(hub, event))),
  );

  return routes;
}

async function detailed(hub: Hub, c: Context, pull: Pull): Promise<DeepPartial<Rest['pull-request']>> {
  const { state } = await mergeability(hub, pull);
  return {
    ...pullPayload(hub, pull),
    ...mergeCommit(c, pull),
    mergeable: state === 'unknown' ? null : state !== 'dirty',
    mergeable_state: state,
  };
}

function mergeCommit(c: Context, pull: Pull): { merge_commit_sha?: string | null } {
  return apiVersion(c) === OLDEST_VERSION ? { merge_commit_sha: pull.merge?.sha ?? null } : {};
}

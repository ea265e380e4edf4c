import * as z from 'zod';
import { canRead, requireWrite } from './accounts.ts';
import { GitHubError } from './errors.ts';
import type { Hub } from './hub.ts';
import { teamPayload, userPayload } from './payloads/repository.ts';
import { announcePull } from './pulls.ts';
import type { Account, Pull } from './records.ts';
import { isMember, teamNamed } from './teams.ts';

const names = z.array(z.string()).default([]);
export const ReviewRequest = z.object({ reviewers: names, team_reviewers: names });

/** One name that cannot be asked refuses the whole request. */
export function requestReviews(
  hub: Hub,
  actor: Account,
  pull: Pull,
  request: z.infer<typeof ReviewRequest>,
): void {
  requireWrite(actor);
  const users = request.reviewers.map((login) => hub.accounts.collaborator(login) ?? refuseOutsider(hub));
  const teams = request.team_reviewers.map((slug) => teamNamed(hub, slug) ?? refuseOutsider(hub));
  if (!users.every(canRead)) refuseOutsider(hub);
  if (users.includes(pull.author)) {
    throw new GitHubError(422, 'Review cannot be requested from pull request author.');
  }
  for (const user of users) {
    if (pull.requestedReviewers.includes(user)) continue;
    pull.requestedReviewers.push(user);
    announcePull(hub, pull, actor, { action: 'review_requested', requested_reviewer: userPayload(user) });
  }
  for (const team of teams) {
    if (pull.requestedTeams.some(({ id }) => id === team.id)) continue;
    pull.requestedTeams.push(team);
    announcePull(hub, pull, actor, { action: 'review_requested', requested_team: teamPayload(team) });
  }
}

/** A review answers the request to its author and to their teams. */
export function fulfilRequests(pull: Pull, reviewer: Account): void {
  pull.requestedReviewers = pull.requestedReviewers.filter((user) => user !== reviewer);
  pull.requestedTeams = pull.requestedTeams.filter((team) => !isMember(team, reviewer.login));
}

function refuseOutsider(hub: Hub): never {
  throw new GitHubError(
    422,
    `Reviews may only be requested from collaborators. One or more of the users or teams you specified is not a collaborator of the ${hub.repository} repository.`,
  );
}

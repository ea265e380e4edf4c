import type { ProposalState } from '../model/proposal.ts';
import { ignoring } from './faults.ts';
import type { Repo } from './github.ts';

export interface RemotePull {
  number: number;
  url: string;
  state: ProposalState;
  head: string;
  baseBranch: string;
}

interface PullData {
  number: number;
  html_url: string;
  state: string;
  merged_at: string | null;
  head: { sha: string };
  base: { ref: string };
}

function pullOf(data: PullData): RemotePull {
  const state = data.state === 'open' ? 'open' : data.merged_at ? 'merged' : 'closed';
  return { number: data.number, url: data.html_url, state, head: data.head.sha, baseBranch: data.base.ref };
}

export async function getPull({ api, at }: Repo, number: number): Promise<RemotePull> {
  return pullOf((await api.pulls.get({ ...at, pull_number: number })).data);
}

/** The first pull request from a branch, open or not. */
export async function findPull({ api, at }: Repo, branch: string): Promise<RemotePull | undefined> {
  const { data } = await api.pulls.list({ ...at, head: `${at.owner}:${branch}`, state: 'all' });
  return data.map(pullOf).toSorted((a, b) => a.number - b.number)[0];
}

export async function openPull(
  repo: Repo,
  branch: string,
  words: { title: string; body: string },
): Promise<RemotePull> {
  return pullOf(
    (await repo.api.pulls.create({ ...repo.at, ...words, head: branch, base: repo.defaultBranch })).data,
  );
}

export async function closePull({ api, at }: Repo, number: number): Promise<RemotePull> {
  return pullOf((await api.pulls.update({ ...at, pull_number: number, state: 'closed' })).data);
}

export async function deleteBranch({ api, at }: Repo, branch: string): Promise<void> {
  await api.git.deleteRef({ ...at, ref: `heads/${branch}` }).catch(ignoring(404, 422));
}

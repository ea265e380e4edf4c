import type { Hub } from '../hub.ts';
import type { Account, Team } from '../records.ts';
import type { Rest, Subset } from './published.ts';
import { apiUrl, cloneUrl, webUrl } from './urls.ts';

export type UserPayload = Subset<
  Rest['simple-user'],
  'id' | 'login' | 'site_admin',
  { type: 'User' | 'Bot' }
>;
export type AppPayload = Pick<NonNullable<Rest['integration']>, 'id' | 'slug' | 'name'>;
export type TeamPayload = Pick<Rest['team'], 'id' | 'slug' | 'name'>;
export type RepositoryPayload = Subset<
  Rest['full-repository'],
  'id' | 'name' | 'full_name' | 'private' | 'fork' | 'default_branch' | 'url' | 'html_url' | 'clone_url',
  { owner: UserPayload }
>;

export function userPayload(account: Account): UserPayload {
  const type = account.login.endsWith('[bot]') ? 'Bot' : 'User';
  return { id: account.id, login: account.login, type, site_admin: false };
}

export function teamPayload({ id, slug }: Team): TeamPayload {
  return { id, slug, name: slug };
}

export function appPayload(hub: Hub): AppPayload {
  return { id: hub.app.id, slug: hub.app.slug, name: hub.app.slug };
}

export function repositoryPayload(hub: Hub): RepositoryPayload {
  return {
    id: hub.repositoryId,
    name: hub.name,
    full_name: hub.repository,
    owner: userPayload(hub.accounts.owner),
    private: true,
    fork: false,
    default_branch: hub.git.defaultBranch,
    url: apiUrl(hub),
    html_url: webUrl(hub, `/${hub.repository}`),
    clone_url: cloneUrl(hub),
  };
}

/** With the settings that GitHub gives only where the repository is itself what was asked for. */
export function wholeRepositoryPayload(
  hub: Hub,
): RepositoryPayload & { archived: boolean; allow_auto_merge: boolean } {
  return {
    ...repositoryPayload(hub),
    archived: hub.admin.isArchived,
    allow_auto_merge: hub.admin.allowsAutoMerge,
  };
}

export function forkPayload(hub: Hub, owner: Account): RepositoryPayload {
  const fork = {
    ...hub,
    repository: `${owner.login}/${hub.name}`,
    repositoryId: hub.repositoryId + owner.id,
  };
  return { ...repositoryPayload(fork), owner: userPayload(owner), fork: true };
}

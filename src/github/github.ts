import type { Octokit } from '@octokit/rest';
import { LRUCache } from 'lru-cache';
import type { Probot } from 'probot';
import type { Remote } from '../git/remote.ts';
import { messageOf, ProvisoError } from '../util/errors.ts';
import { Clients, type Guard, patiently } from './client.ts';
import { classified, ignoring, statusOf } from './faults.ts';

/** A repository that the app is installed on. */
export interface Installed {
  id: number;
  fullName: string;
  installationId: number;
}

/** One such repository, with a client and a token that reach no other. */
export interface Repo extends Installed {
  /** The parameters that name it in a request. */
  at: { owner: string; repo: string };
  defaultBranch: string;
  remote: Remote;
  api: Octokit;
  appId: number;
  /** The login under which the app acts. */
  botLogin: string;
  /** Those of the installation. */
  permissions: Record<string, string | undefined>;
}

export interface Listing {
  repositories: Installed[];
  /** The installations that could not be read. One does not hold up the others. */
  failures: { installationId: number; cause: string }[];
}

const MINUTE = 60_000;
const BY_THE_CLOCK = {
  max: 5000,
  perf: { now: (): number => Date.now() },
  ttlResolution: 0,
  ignoreFetchAbort: true,
};

export class GitHub {
  readonly #guardOf: (installationId: number) => Guard;
  readonly #probot: Probot;
  readonly #clients: Clients;
  // A token lasts an hour, and GitHub's entity tags hold only as long as the token is the same.
  readonly #tokens = new LRUCache<string, string>({ ...BY_THE_CLOCK, ttl: 45 * MINUTE });
  // One that lists an installation may not see a repository that was added since it was made.
  readonly #listingTokens = new LRUCache<string, string>({ ...BY_THE_CLOCK, ttl: 5 * MINUTE });
  // A repository that is not ours is remembered too, so that strangers cannot spend our requests.
  readonly #repos = new LRUCache<string, { repo: Repo | undefined }>({
    ...BY_THE_CLOCK,
    ttl: 5 * MINUTE,
    fetchMethod: async (name, _stale, { options }) => {
      const repo = await this.#lookUp(name).catch(rethrown);
      if (!repo) options.ttl = MINUTE / 2;
      return { repo };
    },
  });
  readonly #listing = new LRUCache<string, Listing>({
    ...BY_THE_CLOCK,
    max: 1,
    ttl: MINUTE / 2,
    fetchMethod: () => this.repositories(),
  });

  readonly #only = new LRUCache<string, { id: number | undefined }>({
    ...BY_THE_CLOCK,
    max: 1,
    ttl: MINUTE,
    allowStale: true,
    noDeleteOnFetchRejection: true,
    fetchMethod: async () => {
      const { repositories, failures } = await this.#listing.forceFetch('all');
      if (repositories.length + failures.length > 1) return { id: undefined };
      if (failures[0]) throw new ProvisoError('unavailable', failures[0].cause, 30);
      return { id: repositories[0]?.id };
    },
  });

  constructor(
    probot: Probot,
    apiUrl: string,
    guardOf = (_installationId: number): Guard =>
      (_call, send) =>
        send(),
  ) {
    this.#probot = probot;
    this.#clients = new Clients(apiUrl);
    this.#guardOf = guardOf;
  }

  /** Undefined where no repository has this name now, or the app is not installed on it. */
  async repo(fullName: string): Promise<Repo | undefined> {
    return (await this.#repos.forceFetch(fullName.toLowerCase())).repo;
  }

  /** Finds a repository that has been renamed or transferred too. */
  async repoWithId(id: number, lastName: string): Promise<Repo | undefined> {
    const named = await this.repo(lastName);
    if (named?.id === id) return named;
    for (const forceRefresh of [false, true]) {
      const { repositories, failures } = await this.#listing.forceFetch('all', { forceRefresh });
      const listed = repositories.find((one) => one.id === id);
      if (!listed && failures[0]) throw new ProvisoError('unavailable', failures[0].cause, 30);
      if (!listed) return undefined;
      const repo = await this.repo(listed.fullName);
      if (repo?.id === id) return repo;
      this.#repos.delete(listed.fullName.toLowerCase());
    }
    throw new ProvisoError('unavailable', `${lastName} has only just moved`, 5);
  }

  /** Whether the app is installed on no other. An old answer is safe: it never names a newcomer. */
  async isOnly({ id }: Installed): Promise<boolean> {
    return (await this.#only.forceFetch('id')).id === id;
  }

  /** For when a repository has moved, or its token is refused: it is looked up anew. */
  forget({ installationId, fullName }: Omit<Installed, 'id'>): void {
    this.#repos.delete(fullName.toLowerCase());
    this.#tokens.delete(`${installationId} ${fullName.toLowerCase()}`);
    this.#listingTokens.clear();
    this.#listing.clear();
  }

  /** Every repository of every installation that is not suspended, as they are now. */
  async repositories(): Promise<Listing> {
    const { apps } = (await this.#probot.auth()).rest;
    const installations = [];
    // Octokit's own paging would drop the time limit.
    for (let page = 1; installations.length === (page - 1) * 100; page++) {
      const read = patiently((request) => apps.listInstallations({ page, per_page: 100, request }));
      installations.push(...(await read.catch(rethrown)).data);
    }
    const listing: Listing = { repositories: [], failures: [] };
    for (const { id: installationId } of installations.filter(({ suspended_at }) => !suspended_at)) {
      try {
        const { api } = await this.#open(installationId, undefined);
        const all = await api.paginate(api.apps.listReposAccessibleToInstallation, { per_page: 100 });
        for (const { id, full_name: fullName } of all)
          listing.repositories.push({ id, fullName, installationId });
      } catch (error) {
        listing.failures.push({ installationId, cause: messageOf(classified(error)) });
      }
    }
    return listing;
  }

  async #lookUp(fullName: string): Promise<Repo | undefined> {
    const [owner = '', repo = ''] = fullName.split('/');
    const { apps } = (await this.#probot.auth()).rest;
    const installation = (
      await patiently((request) => apps.getRepoInstallation({ owner, repo, request })).catch(ignoring(404))
    )?.data;
    if (!installation || installation.suspended_at) return undefined;
    const read = async (): Promise<Repo | undefined> => {
      const { api, token } = await this.#open(installation.id, fullName);
      const { data } = await api.repos.get({ owner, repo });
      // GitHub answers for a former name too.
      if (data.full_name.toLowerCase() !== fullName) return undefined;
      return {
        id: data.id,
        fullName: data.full_name,
        installationId: installation.id,
        at: { owner: data.owner.login, repo: data.name },
        defaultBranch: data.default_branch,
        remote: { url: data.clone_url, token },
        api,
        appId: installation.app_id,
        botLogin: `${installation.app_slug}[bot]`,
        permissions: installation.permissions,
      };
    };
    const found = await read().catch(ignoring(404, 422));
    // A kept token may be that of a repository which has given up the name.
    return (
      found ??
      (this.#tokens.delete(`${installation.id} ${fullName}`) ? read().catch(ignoring(404, 422)) : undefined)
    );
  }

  /** A client for one repository, or without one, a client that can only list them. */
  async #open(
    installationId: number,
    fullName: string | undefined,
  ): Promise<{ api: Octokit; token: string }> {
    const reach = `${installationId} ${fullName ?? ''}`;
    const tokens = fullName ? this.#tokens : this.#listingTokens;
    const token = tokens.get(reach) ?? (await this.#newToken(installationId, fullName));
    if (!tokens.has(reach)) tokens.set(reach, token);
    const guard = this.#guardOf(installationId);
    const api = this.#clients.open(reach, token, (call, send) =>
      guard(call, send).catch((error: unknown) => {
        if (statusOf(error) !== 401) throw error;
        this.forget({ installationId, fullName: fullName ?? '' });
        throw new ProvisoError('unavailable', "GitHub no longer takes the app's token", 1);
      }),
    );
    return { api, token };
  }

  async #newToken(installationId: number, fullName: string | undefined): Promise<string> {
    const { apps } = (await this.#probot.auth()).rest;
    const { data } = await patiently((request) =>
      apps.createInstallationAccessToken({
        installation_id: installationId,
        ...(fullName
          ? { repositories: fullName.split('/').slice(1) }
          : { permissions: { metadata: 'read' } }),
        request,
      }),
    );
    return data.token;
  }
}

function rethrown(error: unknown): never {
  throw classified(error);
}

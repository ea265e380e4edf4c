import { Octokit } from '@octokit/rest';
import { LRUCache } from 'lru-cache';
import type { Probot } from 'probot';
import type { Remote } from '../git/remote.ts';
import { classified, ignoring, rateLimited, rateLimitSeconds, statusOf } from './faults.ts';

/** One repository that the app is installed on, with a client and a token that reach no other. */
export interface Repo {
  id: number;
  fullName: string;
  /** The parameters that name it in a request. */
  at: { owner: string; repo: string };
  defaultBranch: string;
  remote: Remote;
  api: Octokit;
  appId: number;
  /** The login under which the app acts. */
  botLogin: string;
}

const API_VERSION = '2026-03-10';
const TIMEOUT_MILLISECONDS = 20_000;
const MINUTE = 60_000;

export class GitHub {
  readonly #probot: Probot;
  readonly #apiUrl: string;
  /** By installation: until when GitHub has asked us not to call. */
  readonly #pausedUntil = new Map<number, number>();
  // A repository that is not ours is remembered too, so that strangers cannot spend our requests.
  readonly #repos = new LRUCache<string, { repo: Repo | undefined }>({
    max: 5000,
    ttl: 5 * MINUTE,
    fetchMethod: async (name, _stale, { options }) => {
      const repo = await this.#lookUp(name).catch((error: unknown) => Promise.reject(classified(error)));
      if (!repo) options.ttl = MINUTE / 2;
      return { repo };
    },
    ignoreFetchAbort: true,
  });

  constructor(probot: Probot, apiUrl: string) {
    this.#probot = probot;
    this.#apiUrl = apiUrl;
  }

  /** Undefined where the repository does not exist or the app is not installed on it. */
  async repo(fullName: string): Promise<Repo | undefined> {
    return (await this.#repos.forceFetch(fullName.toLowerCase())).repo;
  }

  async #lookUp(fullName: string): Promise<Repo | undefined> {
    const [owner = '', repo = ''] = fullName.split('/');
    const { apps } = (await this.#probot.auth()).rest;
    const request = { signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS) };
    const installation = (await apps.getRepoInstallation({ owner, repo, request }).catch(ignoring(404)))
      ?.data;
    if (!installation) return undefined;
    const { token } = (
      await apps.createInstallationAccessToken({
        installation_id: installation.id,
        repositories: [repo],
        request,
      })
    ).data;
    const api = this.#client(installation.id, token, fullName);
    const { data } = await api.repos.get({ owner, repo });
    return {
      id: data.id,
      fullName: data.full_name,
      at: { owner: data.owner.login, repo: data.name },
      defaultBranch: data.default_branch,
      remote: { url: data.clone_url, token },
      api,
      appId: installation.app_id,
      botLogin: `${installation.app_slug}[bot]`,
    };
  }

  /** It never repeats a request: a POST that failed may have taken effect, and only its caller can look. */
  #client(installationId: number, token: string, fullName: string): Octokit {
    const quiet = (): void => undefined;
    const log = { debug: quiet, info: quiet, warn: quiet, error: quiet };
    const api = new Octokit({ auth: token, baseUrl: this.#apiUrl, userAgent: 'proviso', log });
    api.hook.wrap('request', async (send, options) => {
      const paused = (this.#pausedUntil.get(installationId) ?? 0) - Date.now();
      if (paused > 0) throw rateLimited(Math.ceil(paused / 1000));
      options.headers['x-github-api-version'] = API_VERSION;
      options.request = { ...options.request, signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS) };
      try {
        return await send(options);
      } catch (error) {
        const wait = rateLimitSeconds(error);
        if (wait !== undefined) this.#pausedUntil.set(installationId, Date.now() + wait * 1000);
        if (statusOf(error) === 401) this.#repos.delete(fullName);
        throw classified(error);
      }
    });
    return api;
  }
}

import { createPrivateKey } from 'node:crypto';
import type { Octokit } from '@octokit/rest';
import { SignJWT } from 'jose';
import type { Settings } from '../model/settings.ts';
import { Clients } from './client.ts';
import { ignoring } from './faults.ts';
import type { Repo } from './github.ts';

export interface Grants {
  permissions: Record<string, string | undefined>;
  events: string[];
}

export type InspectedRepo = Pick<Repo, 'api' | 'at' | 'appId' | 'botLogin' | 'defaultBranch' | 'remote'>;

export interface Inspection {
  /** What the app asks for. */
  app: Grants;
  /** What the repository's owner has accepted. Undefined where the app is not installed, or is suspended. */
  installed: (Grants & { repo: InspectedRepo }) | undefined;
}

/** A client for a command, which has no store in which to keep a budget. */
export function plainClient(apiUrl: string, token: string): Octokit {
  return new Clients(apiUrl).open('', token, (_call, send) => send());
}

/** Looks at an installation with the app's own eyes. */
export async function inspect(
  { appId, privateKey, apiUrl }: Pick<Settings, 'appId' | 'privateKey' | 'apiUrl'>,
  at: Repo['at'],
): Promise<Inspection> {
  const jwt = await new SignJWT()
    .setProtectedHeader({ alg: 'RS256' })
    .setIssuer(`${appId}`)
    .setIssuedAt('-1m')
    .setExpirationTime('5m')
    .sign(createPrivateKey(privateKey));
  const { apps } = plainClient(apiUrl, jwt);
  const registered = (await apps.getAuthenticated()).data;
  const app = { permissions: registered?.permissions ?? {}, events: registered?.events ?? [] };
  const installation = (await apps.getRepoInstallation(at).catch(ignoring(404)))?.data;
  if (!installation || installation.suspended_at) return { app, installed: undefined };
  const { token } = (
    await apps.createInstallationAccessToken({ installation_id: installation.id, repositories: [at.repo] })
  ).data;
  const api = plainClient(apiUrl, token);
  const { default_branch: defaultBranch, clone_url: url } = (await api.repos.get(at)).data;
  const repo = {
    api,
    at,
    appId,
    botLogin: `${installation.app_slug}[bot]`,
    defaultBranch,
    remote: { url, token },
  };
  return { app, installed: { permissions: installation.permissions, events: installation.events, repo } };
}

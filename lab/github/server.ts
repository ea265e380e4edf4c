import type { JWTPayload } from 'jose';
import { createHub, type GitHubOptions, type PushListener } from './hub.ts';
import { listenOnLoopback } from './loopback.ts';
import { oidcToken } from './oidc.ts';
import { cloneUrl } from './payloads/urls.ts';
import type { LoggedRequest, Run, Runner } from './records.ts';
import { restApi } from './rest/api.ts';
import { website } from './web/site.ts';

export type { GitHubOptions, StatusPanel } from './hub.ts';
export type { LoggedRequest, Permission, Run, Runner } from './records.ts';

export interface GitHubStandIn {
  api: string;
  web: string;
  repository: string;
  repositoryId: number;
  /** The bare repository. Push through a clone URL: a direct write sends no webhook until the next push. */
  gitDir: string;
  /** Holds the owner's credential, which can push to any branch. */
  cloneUrl: string;
  /** Holds no credential. The repository is private, so Git will need one. */
  publicCloneUrl: string;
  userTokens: Record<string, string>;
  app: { id: number; slug: string; privateKey: string; webhookSecret: string };
  oidcIssuer: string;
  setWebhookUrl: (url: string) => void;
  /** Hears of every branch or tag that moves, by a merge too. A deleted one has a sha of zeros. */
  onPush: (listener: PushListener) => void;
  /** Every REST call, in the order of the answers. */
  requests: LoggedRequest[];
  actions: {
    setRunner: (runner: Runner) => void;
    runs: Run[];
    oidcToken: (run: Run, audience: string, claimOverrides?: JWTPayload) => Promise<string>;
  };
  stop: () => Promise<void>;
}

/** A small GitHub with one private repository and one installed app, on loopback. */
export async function startGitHub(options: GitHubOptions): Promise<GitHubStandIn> {
  const [api, web] = await Promise.all([listenOnLoopback(), listenOnLoopback()]);
  const close = (): Promise<unknown> => Promise.all([api.close(), web.close()]);
  const hub = await createHub(options, api.url, web.url).catch(async (error: unknown) => {
    await close();
    throw error;
  });
  api.serve(restApi(hub).fetch);
  web.serve(website(hub).fetch);

  const { accounts, app } = hub;
  return {
    api: api.url,
    web: web.url,
    repository: hub.repository,
    repositoryId: hub.repositoryId,
    gitDir: hub.git.dir,
    cloneUrl: cloneUrl(hub).replace('://', `://x-access-token:${accounts.issueToken(accounts.owner)}@`),
    publicCloneUrl: cloneUrl(hub),
    userTokens: Object.fromEntries(accounts.users.map((user) => [user.login, accounts.issueToken(user)])),
    app: {
      id: app.id,
      slug: app.slug,
      privateKey: app.keys.privateKey.export({ type: 'pkcs1', format: 'pem' }).toString(),
      webhookSecret: app.webhookSecret,
    },
    oidcIssuer: hub.oidc.issuer,
    setWebhookUrl(url) {
      hub.webhookUrl = url;
    },
    onPush(listener) {
      hub.pushListeners.push(listener);
    },
    requests: hub.requests,
    actions: {
      setRunner(runner) {
        hub.runner = runner;
      },
      runs: hub.runs,
      oidcToken: (run, audience, claimOverrides) => oidcToken(hub, run, audience, claimOverrides),
    },
    async stop() {
      hub.stopping.abort();
      await close();
      // Lets a push or merge finish, so that the caller can remove the folder.
      await hub.exclusively(() => undefined);
    },
  };
}

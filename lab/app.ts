import { join } from 'node:path';
import { projectPath } from '../src/paths.ts';
import type { GitHubStandIn } from './github/server.ts';
import { LOOPBACK, startOnFreePort, type Service } from './process/service.ts';
import { nodeFlags } from './short-lived.ts';

export interface LabApp extends Service {
  url: string;
}

/** The stand-in does not limit writes. */
export const NO_WRITE_LIMITS = {
  PROVISO_GITHUB_WRITES_PER_HOUR: '0',
  PROVISO_GITHUB_WRITES_PER_MINUTE: '0',
  PROVISO_GITHUB_WRITE_SPACING_MS: '0',
};

const urlOf = (port: number): string => `http://${LOOPBACK}:${port}`;

/** The settings that make an app on this port the stand-in's installed app. */
export function appEnvironment(github: GitHubStandIn, port: number): NodeJS.ProcessEnv {
  return {
    APP_ID: `${github.app.id}`,
    PRIVATE_KEY: github.app.privateKey,
    WEBHOOK_SECRET: github.app.webhookSecret,
    GITHUB_API_URL: github.api,
    HOST: LOOPBACK,
    PORT: `${port}`,
    PROVISO_PUBLIC_URL: urlOf(port),
    PROVISO_OIDC_ISSUER: github.oidcIssuer,
    ...NO_WRITE_LIMITS,
  };
}

/** Starts `proviso serve` as the stand-in's installed app. A key of `env` that is undefined is left unset. */
export async function startApp(
  dir: string,
  github: GitHubStandIn,
  env: NodeJS.ProcessEnv,
  bin = projectPath('bin/proviso'),
): Promise<LabApp> {
  const { port, ...service } = await startOnFreePort((free) => ({
    name: 'proviso',
    command: process.execPath,
    args: [...nodeFlags(), bin, 'serve'],
    dir,
    env: { ...appEnvironment(github, free), PROVISO_DATA_DIR: join(dir, 'data'), ...env },
    ready: async () => (await fetch(`${urlOf(free)}/readyz`)).ok,
    stopSignal: 'SIGTERM',
  }));
  github.setWebhookUrl(`${urlOf(port)}/api/github/webhooks`);
  return { ...service, url: urlOf(port) };
}

import { join } from 'node:path';
import { projectPath } from '../src/paths.ts';
import type { GitHubStandIn } from './github/server.ts';
import { LOOPBACK, startOnFreePort, type Service } from './process/service.ts';
import { nodeFlags, withEmptyStore } from './short-lived.ts';

export interface LabApp extends Service {
  url: string;
}

/** The stand-in has none. */
export const NO_WRITE_LIMITS = {
  PROVISO_GITHUB_WRITES_PER_HOUR: '0',
  PROVISO_GITHUB_WRITES_PER_MINUTE: '0',
  PROVISO_GITHUB_WRITE_SPACING_MS: '0',
};

/** Starts `proviso serve` as the stand-in's installed app. A key of `env` that is undefined is left unset. */
export async function startApp(
  dir: string,
  github: GitHubStandIn,
  env: NodeJS.ProcessEnv,
  bin = projectPath('bin/proviso'),
): Promise<LabApp> {
  const urlOf = (port: number): string => `http://${LOOPBACK}:${port}`;
  const { port, ...service } = await startOnFreePort((free) => ({
    name: 'proviso',
    command: process.execPath,
    args: [...nodeFlags(), bin, 'serve'],
    dir,
    env: {
      APP_ID: `${github.app.id}`,
      PRIVATE_KEY: github.app.privateKey,
      WEBHOOK_SECRET: github.app.webhookSecret,
      GITHUB_API_URL: github.api,
      HOST: LOOPBACK,
      PORT: `${free}`,
      PROVISO_PUBLIC_URL: urlOf(free),
      PROVISO_OIDC_ISSUER: github.oidcIssuer,
      PROVISO_DATA_DIR: env.DATABASE_URL ? join(dir, 'data') : withEmptyStore(join(dir, 'data')),
      ...NO_WRITE_LIMITS,
      ...env,
    },
    ready: async () => (await fetch(`${urlOf(free)}/readyz`)).ok,
    stopSignal: 'SIGTERM',
  }));
  github.setWebhookUrl(`${urlOf(port)}/api/github/webhooks`);
  return { ...service, url: urlOf(port) };
}

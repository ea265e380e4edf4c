import { createPrivateKey, hkdfSync, type KeyObject } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { ProvisoError } from '../model/errors.ts';
import { renderSecondsIn } from '../model/limits.ts';
import { parseEnvironment, type Settings } from '../model/settings.ts';

export function readSettings(environment: NodeJS.ProcessEnv): Settings {
  const env = parseEnvironment(environment);
  // Read again at each rendering, but a bad value should stop the start.
  renderSecondsIn(environment);
  const key = privateKeyOf(env.PRIVATE_KEY, env.PRIVATE_KEY_PATH);
  const fromFiles = env.KUBECONFIG === undefined ? undefined : { files: env.KUBECONFIG };
  return {
    appId: Number(env.APP_ID),
    privateKey: key.export({ type: 'pkcs8', format: 'pem' }).toString(),
    signingKey: Buffer.from(
      hkdfSync('sha256', key.export({ type: 'pkcs8', format: 'der' }), '', 'proviso intent v1', 32),
    ),
    webhookSecret: env.WEBHOOK_SECRET,
    publicUrl: env.PROVISO_PUBLIC_URL,
    host: env.HOST,
    port: env.PORT,
    apiUrl: env.GITHUB_API_URL,
    writeLimits: {
      perHour: env.PROVISO_GITHUB_WRITES_PER_HOUR,
      perMinute: env.PROVISO_GITHUB_WRITES_PER_MINUTE,
      spacingMilliseconds: env.PROVISO_GITHUB_WRITE_SPACING_MS,
    },
    oidcIssuer: env.PROVISO_OIDC_ISSUER,
    databaseUrl: env.DATABASE_URL,
    dataDir: resolve(env.PROVISO_DATA_DIR),
    gitCacheBytes: env.PROVISO_GIT_CACHE_MB * 2 ** 20 || Infinity,
    kubeconfig: env.PROVISO_IN_CLUSTER === 'true' ? 'in-cluster' : fromFiles,
    cloud: cloudOf(env),
    prometheus:
      env.PROVISO_PROMETHEUS_URL === undefined
        ? undefined
        : { url: env.PROVISO_PROMETHEUS_URL, token: env.PROVISO_PROMETHEUS_TOKEN },
    jobTimeoutSeconds: env.PROVISO_JOB_TIMEOUT,
    logLevel: env.LOG_LEVEL,
  };
}

/** Any repository that has the app can grant its own agents anything, so the role is kept to those that are named. */
function cloudOf(env: ReturnType<typeof parseEnvironment>): Settings['cloud'] {
  if (env.PROVISO_CLOUD_ROLE === undefined) return undefined;
  const repositories = env.PROVISO_CLOUD_REPOSITORIES?.toLowerCase().match(/[^\s,]+/g);
  if (!repositories)
    throw new ProvisoError('bad-setting', '`PROVISO_CLOUD_ROLE` needs `PROVISO_CLOUD_REPOSITORIES`');
  return {
    role: env.PROVISO_CLOUD_ROLE,
    region: env.PROVISO_CLOUD_REGION,
    endpoint: env.PROVISO_CLOUD_ENDPOINT,
    repositories,
  };
}

function privateKeyOf(pem: string | undefined, path: string | undefined): KeyObject {
  if (pem === undefined && path === undefined)
    throw new ProvisoError('bad-setting', '`PRIVATE_KEY` or `PRIVATE_KEY_PATH` is required');
  try {
    // Environment files often hold a key on one line.
    return createPrivateKey(pem?.replaceAll('\\n', '\n') ?? readFileSync(path ?? ''));
  } catch {
    throw new ProvisoError(
      'bad-setting',
      `\`${pem ? 'PRIVATE_KEY' : 'PRIVATE_KEY_PATH'}\` does not give a private key in PEM form`,
    );
  }
}

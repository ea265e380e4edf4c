import { generateKeyPairSync } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSettings } from '../../src/cli/serve/settings.ts';
import { environmentSchema, OTHER_VARIABLES } from '../../src/model/settings.ts';
import { projectPath } from '../../src/paths.ts';
import { tempDir } from '../support/repo.ts';

const pem = ({ privateKey }) => privateKey.export({ type: 'pkcs8', format: 'pem' }) as string;
const KEY = pem(generateKeyPairSync('rsa', { modulusLength: 1024 }));
const REQUIRED = {
  APP_ID: '7',
  PRIVATE_KEY: KEY,
  WEBHOOK_SECRET: 'secret',
  PROVISO_PUBLIC_URL: 'https://proviso.corp.test',
};
const read = (env = {}) => readSettings({ ...REQUIRED, ...env });

test.each([
  [{}, 'https://api.github.com', 'https://token.actions.githubusercontent.com'],
  [{ GHE_HOST: 'ghe.corp.test' }, 'https://ghe.corp.test/api/v3', 'https://ghe.corp.test/_services/token'],
  [{ GHE_HOST: 'ghe:81', GHE_PROTOCOL: 'http' }, 'http://ghe:81/api/v3', 'http://ghe:81/_services/token'],
  [{ GITHUB_API_URL: 'https://ghe/api/v3/' }, 'https://ghe/api/v3', 'https://ghe/_services/token'],
  [{ GITHUB_API_URL: 'https://api.a.ghe.com' }, 'https://api.a.ghe.com', 'https://token.actions.a.ghe.com'],
  [{ GHE_HOST: 'ghe', PROVISO_OIDC_ISSUER: 'https://own' }, 'https://ghe/api/v3', 'https://own'],
])('%j names the API and the issuer', (env, apiUrl, oidcIssuer) => {
  expect(read(env)).toMatchObject({ apiUrl, oidcIssuer });
});

test.each([
  [{ APP_ID: 'Iv1.CANARY' }, /^`APP_ID` must be/],
  [{ WEBHOOK_SECRET: ' \n' }, /^`WEBHOOK_SECRET` is required/],
  [{ PORT: '70000' }, /^`PORT` must be/],
  [{ PROVISO_PORT: '80' }, /^`PROVISO_PORT` is no setting; the nearest is `PORT`$/],
  [{ PROVISO_METRIC_TOKEN: 'CANARY' }, /the nearest is `PROVISO_METRICS_TOKEN`$/],
  [{ PROVISO_PUBLIC_URL: 'https://user:CANARY@host' }, /^`PROVISO_PUBLIC_URL` must have no user/],
  [{ PROVISO_FETCH_CHARTS: 'no' }, /^`PROVISO_FETCH_CHARTS` is `no`/],
  [{ PROVISO_DRAIN_TIMEOUT: '15' }, /^`PROVISO_DRAIN_TIMEOUT` must be a duration/],
  [{ DATABASE_URL: 'mysql://user:CANARY@host' }, /^`DATABASE_URL` must begin/],
  [{ GHE_HOST: 'https://ghe' }, /^`GHE_HOST` must be a host name/],
  [{ GHE_HOST: 'ghe', GITHUB_API_URL: 'https://ghe/api/v3' }, /`GITHUB_API_URL` or `GHE_HOST`, not both/],
  [{ GITHUB_API_URL: 'https://ghe' }, /^`GITHUB_API_URL` is none of/],
  [{ PROVISO_PROMETHEUS_TOKEN: 'CANARY' }, /needs `PROVISO_PROMETHEUS_URL`/],
  [{ PROVISO_NOTIFY_URL: 'https://pager.test/CANARY' }, /needs `PROVISO_NOTIFY_SECRET`/],
  [
    { PROVISO_NOTIFY_URL: 'https://pager.test', PROVISO_NOTIFY_SECRET: 'whsec_CANARY' },
    /at least 16 random bytes/,
  ],
  [{ PROVISO_SLACK_WEBHOOK_URL: 'slack.test/CANARY' }, /^`PROVISO_SLACK_WEBHOOK_URL` must be an http/],
  [{ PRIVATE_KEY: 'CANARY' }, /^`PRIVATE_KEY` does not give an RSA/],
  [{ PRIVATE_KEY: pem(generateKeyPairSync('ed25519')) }, /^`PRIVATE_KEY` does not give an RSA/],
  [{ PRIVATE_KEY: '', PRIVATE_KEY_PATH: '/no/CANARY' }, /^`PRIVATE_KEY_PATH` cannot be read \(ENOENT\)/],
])('bad setting %#: it is named, and no secret is', (env, message) => {
  expect(() => read(env)).toThrow(message);
  expect(() => read(env)).not.toThrow(/CANARY/);
});

test('what Kubernetes sets for a Service, and what other commands read, is not mistaken for a typo', () => {
  const links = {
    PROVISO_PORT: 'tcp://192.0.2.1:80',
    PROVISO_PORT_80_TCP_ADDR: '192.0.2.1',
    PROVISO_SERVICE_PORT_HTTP: '80',
    PROVISO_DB_SERVICE_HOST: '192.0.2.2',
    PROVISO_TOKEN: 'token',
  };
  expect(read(links)).toEqual(read());
});

test('a key or a secret is the same however it was saved', () => {
  const file = join(tempDir(), 'key.pem');
  writeFileSync(file, `\uFEFF${KEY.replaceAll('\n', '\r\n')}`);
  for (const env of [
    { PRIVATE_KEY: btoa(KEY) },
    { PRIVATE_KEY: KEY.replaceAll('\n', String.raw`\n`) },
    { PRIVATE_KEY: '', PRIVATE_KEY_PATH: file },
    { WEBHOOK_SECRET: 'secret\r\n', APP_ID: '7\n' },
  ])
    expect(read(env)).toEqual(read());
});

test('every variable that the sources name is known to the app, which would otherwise refuse to start', () => {
  const named = readdirSync(projectPath('src'), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .flatMap((file) => readFileSync(projectPath('src', file), 'utf8').match(/(?<=env\.)PROVISO_\w+/g) ?? []);
  expect(named).toContain('PROVISO_FETCH_CHARTS');
  expect(
    named.filter((name) => !(name in environmentSchema.shape) && !OTHER_VARIABLES.includes(name)),
  ).toEqual([]);
});

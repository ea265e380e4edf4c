import { mkdirSync, mkdtempSync, readFileSync, rmdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { Logger } from 'pino';
import { loadFile } from '../../cluster/kubeconfig.ts';
import { statusOf } from '../../github/faults.ts';
import { probotFor } from '../../github/probot.ts';
import { configuredCredentials } from '../../remote/credentials.ts';
import { messageOf, ProvisoError } from '../../util/errors.ts';
import { redact } from '../../redact/redact.ts';
import type { Settings } from '../../model/settings.ts';
import { clipped } from '../../util/words.ts';
import { cacheFolder } from '../../process/cache.ts';
import { run } from '../../process/run.ts';

const OLDEST_GIT = '2.40';
const GITHUB_MILLISECONDS = 5000;
const POD_TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';
const UNTRUSTED = /self[- ]signed certificate|unable to (?:verify the first|get local issuer) certificate/i;

/** Finds at the start what would otherwise fail the first proposal, and names the setting to change. */
export async function runPreflightChecks(settings: Settings, log: Logger): Promise<void> {
  const { kubeconfig, dataDir } = settings;
  const checks: Record<string, () => unknown> = {
    PATH: checkPrograms,
    PROVISO_DATA_DIR: () => checkWritable(dataDir),
    TMPDIR: () => checkWritable(tmpdir()),
    XDG_CACHE_HOME: () => checkWritable(cacheFolder('')),
    PROVISO_CHART_CREDENTIALS: configuredCredentials,
    KUBECONFIG: () =>
      typeof kubeconfig === 'object' && kubeconfig.files.split(delimiter).filter(Boolean).map(loadFile),
    PROVISO_IN_CLUSTER: () => kubeconfig === 'in-cluster' && readFileSync(POD_TOKEN),
  };
  for (const name of ['NODE_EXTRA_CA_CERTS', 'GIT_SSL_CAINFO', 'SSL_CERT_FILE']) {
    const file = process.env[name];
    if (file) checks[name] = () => checkCertificates(file);
  }
  const problems: string[] = [];
  for (const [name, check] of Object.entries(checks)) {
    try {
      await check();
    } catch (error) {
      const cause = messageOf(error);
      problems.push(cause.includes(`\`${name}\``) ? cause : `\`${name}\` cannot be used: ${cause}`);
    }
  }
  if (problems.length > 0) throw new ProvisoError('bad-setting', problems.join('\n'));
  await checkApp(settings, log);
}

async function checkPrograms(): Promise<void> {
  const versionOf = async (program: string): Promise<string> => {
    const { status, stdout, stderr } = await run(program, ['version'], { cwd: '/', env: process.env });
    if (status !== 0) throw new Error(`\`${program} version\` failed: ${clipped(stderr, 200)}`);
    return /\d+\.\d+/.exec(stdout.toString())?.[0] ?? '0';
  };
  const [git] = await Promise.all([versionOf('git'), versionOf('kustomize'), versionOf('helm')]).catch(
    (error: unknown) => Promise.reject(new Error(`${messageOf(error)}; \`proviso setup\` installs it`)),
  );
  if (git.localeCompare(OLDEST_GIT, 'en', { numeric: true }) < 0)
    throw new Error(
      `Git ${OLDEST_GIT} or later is needed, and this is ${git}; \`proviso setup\` installs it`,
    );
}

function checkCertificates(file: string): void {
  if (!readFileSync(file).includes('-----BEGIN CERTIFICATE-----'))
    throw new Error(`${file} holds no certificate in PEM form`);
}

function checkWritable(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  rmdirSync(mkdtempSync(join(folder, 'proviso-probe-')));
}

/** Only a clear no stops the start: the app must be able to restart while GitHub is away. */
async function checkApp(settings: Settings, log: Logger): Promise<void> {
  const { rest } = await (await probotFor(settings, log.child({}, { level: 'silent' }))).auth();
  try {
    await rest.apps.getAuthenticated({ request: { signal: AbortSignal.timeout(GITHUB_MILLISECONDS) } });
  } catch (error) {
    const [status, cause] = [statusOf(error), clipped(redact(messageOf(error)), 200)];
    if (status === 401 || status === 404) {
      throw new ProvisoError(
        'bad-setting',
        `${settings.apiUrl} knows no app with this \`APP_ID\` and \`PRIVATE_KEY\` (${status}: ${cause}); check those, \`GITHUB_API_URL\` or \`GHE_HOST\`, and the clock`,
      );
    }
    if (UNTRUSTED.test(cause)) {
      throw new ProvisoError(
        'bad-setting',
        `the certificate of ${settings.apiUrl} is not trusted (${cause}): name its authority's file in \`NODE_EXTRA_CA_CERTS\``,
      );
    }
    log.warn({ cause }, "GitHub did not answer, so the app's key is not yet tested");
  }
}

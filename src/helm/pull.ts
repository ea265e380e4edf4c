import { mkdir, mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LIMITS } from '../util/limits.ts';
import { redact } from '../redact/redact.ts';
import { clipped } from '../util/words.ts';
import { certificateEnvironment } from '../network/certificates.ts';
import { run } from '../process/run.ts';
import { checkSize } from './archive.ts';
import { basicToken, type Credentials, credentialsFor } from './credentials.ts';
import { digestOfTag } from './oci-tag.ts';
import { type ChartReference, hostOf, isLoopback, isOci, unavailable, versionKindOf } from './reference.ts';

const REPOSITORY = 'source';
// What it takes to reach a host from this machine, and nothing that says who is asking.
const INHERITED = /^(?:PATH|(?:HTTPS?|NO)_PROXY|SSL_CERT_(?:FILE|DIR))$/i;

/** The chart's archive, from the real Helm in a home of its own. */
export async function pullArchive(chart: ChartReference): Promise<Buffer> {
  const deadline = Date.now() + LIMITS.renderSeconds * 1000;
  const credentials = credentialsFor(chart.url);
  const source = await sourceArguments(chart);
  const home = await mkdtemp(join(tmpdir(), 'proviso-pull-'));
  try {
    const env = await prepareHome(home, chart.url, credentials);
    const helm = async (...args: string[]): Promise<void> => {
      const timeoutSeconds = Math.max(1, Math.ceil((deadline - Date.now()) / 1000));
      const { status, stdout, stderr } = await run('helm', args, {
        cwd: home,
        env,
        timeoutSeconds,
        mostMemoryBytes: LIMITS.pullMemoryBytes,
      });
      if (status !== 0) throw unavailable(causeOf(stdout.toString(), stderr, credentials));
    };
    if (!isOci(chart.url)) await helm('repo', 'update');
    const pulled = join(home, 'pulled');
    await mkdir(pulled);
    await helm('pull', `--destination=${pulled}`, ...source);
    const [file] = await readdir(pulled);
    if (file === undefined) throw unavailable('Helm pulled no archive');
    checkSize((await stat(join(pulled, file))).size);
    return await readFile(join(pulled, file));
  } finally {
    await rm(home, { recursive: true, force: true });
  }
}

async function sourceArguments(chart: ChartReference): Promise<string[]> {
  const { url, name, version } = chart;
  if (!isOci(url)) return [`--version=${version}`, `${REPOSITORY}/${name}`];
  const transport = `--plain-http=${isLoopback(url)}`;
  const kind = versionKindOf(chart);
  if (kind === 'exact' || kind === 'range') return [transport, `--version=${version}`, `${url}/${name}`];
  const digest =
    kind === 'digest' ? version : await digestOfTag(chart, AbortSignal.timeout(LIMITS.renderSeconds * 1000));
  return [transport, `${url}/${name}@${digest}`];
}

/** Credentials go in files, since any user of the machine can read a process's arguments. */
async function prepareHome(
  home: string,
  url: string,
  credentials: Credentials | undefined,
): Promise<NodeJS.ProcessEnv> {
  const write = async (name: string, content: object): Promise<string> => {
    await writeFile(join(home, name), JSON.stringify(content), { mode: 0o600 });
    return join(home, name);
  };
  const host = hostOf(url);
  const registry = /^(?:registry-1\.)?docker\.io$/.test(host) ? 'https://index.docker.io/v1/' : host;
  // An entry, even an empty one, keeps Helm from asking the machine's keychain.
  const auths = { [registry]: credentials ? { auth: basicToken(credentials) } : {} };
  return {
    ...certificateEnvironment(),
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    HOME: home,
    HELM_REGISTRY_CONFIG: await write('registry.json', { auths }),
    HELM_REPOSITORY_CONFIG: await write('repositories.yaml', {
      repositories: isOci(url) ? [] : [{ name: REPOSITORY, url, ...credentials }],
    }),
  };
}

function causeOf(stdout: string, stderr: string, credentials: Credentials | undefined): string {
  // `repo update` prints its cause, indented, on standard output.
  const cause = /^\t(.+)/m.exec(stdout)?.[1] ?? /^Error: (.+)/m.exec(stderr)?.[1] ?? stderr;
  const secrets = credentials ? [basicToken(credentials), credentials.password].filter(Boolean) : [];
  const withoutAdvice = cause.replace(` in ${REPOSITORY} index. (try 'helm repo update')`, '');
  return clipped(redact(withoutAdvice, secrets), 300);
}

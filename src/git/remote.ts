import pLimit, { type LimitFunction } from 'p-limit';
import { simpleGit } from 'simple-git';
import { messageOf, ProvisoError } from '../util/errors.ts';
import { redact } from '../redact/redact.ts';
import { clipped } from '../util/words.ts';
import { certificateEnvironment } from '../network/certificates.ts';
import { proxyFor } from '../network/proxy.ts';
import { retried } from '../network/retry.ts';
import type { Repository } from './repository.ts';

export interface Remote {
  url: string;
  token: string | undefined;
}

const INHERITED = /^(?:PATH|HOME|GIT_SSL_CA(?:INFO|PATH)|SSL_CERT_(?:FILE|DIR))$/i;

/** What Git says when the fault is in the repository here, and not on the way or at the other end. */
const LOCAL_FAULT =
  /^(?:fatal|error): .*(?:\.lock|corrupt|is empty|bad (?:object|tree|config)|not a git repository|unable to (?:read|unpack)|inflate|does not match index|unresolved delta|did not send all necessary)/im;

// A repository that hangs holds no more than its own share of the processes.
const allSlots = pLimit(8);
const ownSlots = new WeakMap<Repository, LimitFunction>();

export function authorizationOf({ token }: Remote): string {
  return `Basic ${Buffer.from(`x-access-token:${token}`).toString('base64')}`;
}

/** Runs `git fetch` or `git push`. The token travels in the environment: never on disk, in a URL or in arguments. */
export async function transfer(
  repository: Repository,
  remote: Remote,
  command: [string, ...string[]],
  refspecs: string[],
): Promise<void> {
  const { url, token } = remote;
  const authorization = authorizationOf(remote);
  const proxy = /^https?:/.test(url) && proxyFor(url);
  const env = {
    ...certificateEnvironment(),
    ...(proxy && { all_proxy: proxy }),
    ...Object.fromEntries(Object.entries(process.env).filter(([key]) => INHERITED.test(key))),
    GIT_TERMINAL_PROMPT: '0',
    ...(token && {
      GIT_CONFIG_COUNT: '1',
      GIT_CONFIG_KEY_0: 'http.extraHeader',
      GIT_CONFIG_VALUE_0: `Authorization: ${authorization}`,
    }),
  };
  const git = simpleGit({
    baseDir: repository.dir,
    // With its progress shown, only a transfer that hangs is silent this long, however large it is.
    timeout: { block: 30_000 },
    allowEnvironment: Object.keys(env),
    allowConfig: ['http.extraHeader'],
  });
  const once = (): Promise<string> =>
    git.env(env).raw([...command, '--verbose', '--progress', '--end-of-options', url, ...refspecs]);
  const slots = ownSlots.get(repository) ?? pLimit(2);
  ownSlots.set(repository, slots);
  // A push that has arrived is up to date when it is repeated.
  const mayPass = (error: unknown): boolean => !/stale info|timeout/i.test(messageOf(error));
  await slots(() => retried(() => allSlots(once), mayPass)).catch((error: unknown) => {
    const said = redact(messageOf(error), authorization.split(' ').slice(1));
    const message = `git ${command[0]} failed: ${clipped(
      said
        .trim()
        .split(/[\r\n]+/)
        .slice(-3)
        .join(' '),
      400,
    )}`;
    throw LOCAL_FAULT.test(said)
      ? repository.failure(new ProvisoError('git-failed', message))
      : new ProvisoError('unavailable', message, 2);
  });
}

import { messageOf, ProvisoError } from '../util/errors.ts';
import { retried } from '../network/retry.ts';
import { DELIMITER, FLUSH, linesOf, packet } from './packets.ts';
import { authorizationOf, type Remote } from './remote.ts';

export interface RemoteRef {
  sha: string;
  /** The ref that a symbolic one, such as HEAD, points to. */
  target: string | undefined;
}

/** The token is no longer good for this address, or the repository has left it. */
export class RemoteRefusal extends ProvisoError {
  constructor(status: number) {
    super('unavailable', `GitHub refuses the app's access to the repository (${status})`, 1);
  }
}

const TIMEOUT_MILLISECONDS = 5000;

/**
 * The refs that start with `prefix`, as they are now. This is the one request of `git ls-remote` that matters:
 * it starts no process, does not grow with the other refs, and counts against none of the API's limits.
 */
export function remoteRefs(remote: Remote, prefix: string): Promise<Map<string, RemoteRef>> {
  const isFault = (error: unknown): boolean => !(error instanceof ProvisoError);
  return retried(() => ask(remote, prefix), isFault).catch((error: unknown) => {
    throw isFault(error)
      ? new ProvisoError('unavailable', `GitHub did not answer: ${messageOf(error)}`, 1)
      : error;
  });
}

/** The commit of each branch whose name starts with `prefix`. */
export async function remoteBranches(remote: Remote, prefix: string): Promise<Map<string, string>> {
  const refs = await remoteRefs(remote, `refs/heads/${prefix}`);
  return new Map(refs.entries().map(([ref, { sha }]) => [ref.replace('refs/heads/', ''), sha]));
}

async function ask(remote: Remote, prefix: string): Promise<Map<string, RemoteRef>> {
  const response = await fetch(`${remote.url}/git-upload-pack`, {
    method: 'POST',
    headers: {
      authorization: authorizationOf(remote),
      'content-type': 'application/x-git-upload-pack-request',
      accept: 'application/x-git-upload-pack-result',
      'git-protocol': 'version=2',
      'user-agent': 'git/proviso',
    },
    body: packet('command=ls-refs') + DELIMITER + packet('symrefs') + packet(`ref-prefix ${prefix}`) + FLUSH,
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS),
  });
  const { status, headers } = response;
  const lines = linesOf(Buffer.from(await response.arrayBuffer()));
  if (status === 429)
    throw new ProvisoError(
      'unavailable',
      'GitHub limits the rate of Git requests',
      Number(headers.get('retry-after')) || 60,
    );
  if (status >= 300 && status < 500) throw new RemoteRefusal(status);
  if (status !== 200 || !lines) throw new Error(`status ${status}, and no list of refs`);
  const refs = lines.map((line): [string, RemoteRef] => {
    const [, sha, name, target] = /^([\da-f]{40,64}) ([^ ]+)(?: symref-target:([^ ]+))?/.exec(line) ?? [];
    if (!sha || !name) throw new Error(line.slice(0, 200));
    return [name, { sha, target }];
  });
  // A server may take the prefix as no more than a hint.
  return new Map(refs.filter(([name]) => name.startsWith(prefix)));
}

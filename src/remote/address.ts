import { ProvisoError } from '../util/errors.ts';

/** How long a download that failed is not tried again. */
export const FAILURE_MILLISECONDS = 30_000;

/** Every failure to download has this code, whatever was asked for. */
export function unavailable(cause: string): ProvisoError {
  return new ProvisoError('chart-unavailable', cause);
}

export function isUnavailable(error: unknown): error is ProvisoError {
  return error instanceof ProvisoError && error.code === 'chart-unavailable';
}

/** `host[:port]` in lower case, without the scheme's usual port; empty for text that is no URL. */
export function hostOf(url: string): string {
  return URL.parse(url.replace(/^oci:/, 'https:'))?.host ?? '';
}

export function isLoopback(url: string): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\])(?::\d+)?$/.test(hostOf(url));
}

/** The HTTPS address of the same repository for one that is written for SSH or with no scheme. */
export function webAddressOf(address: string): string {
  if (/^ssh:\/\//i.test(address))
    return address.replace(/^ssh:\/\/(?:[^@/]*@)?([^:/]*)(?::\d*)?/i, 'https://$1');
  if (address.includes('://')) return address;
  return `https://${address.replace(/^[\w-]+@([^:/]+):\/?/, '$1/').replace(/^github\.com:/, 'github.com/')}`;
}

/** `host/path`, which all spellings of one repository share. It is empty for text that is no address. */
export function repositoryOf(address: string): string {
  const url = URL.parse(webAddressOf(address).replace(/^oci:/, 'https:'));
  return url ? `${url.host}${url.pathname.replace(/\/+$/, '').replace(/\.git$/, '')}`.toLowerCase() : '';
}

// Where GitHub, GitLab, Gitea and Bitbucket end a repository's name in the address of one of its files.
const FILE_IN_REPOSITORY =
  /^raw\.githubusercontent\.com\/[^/]+\/[^/]+|^.+?(?=\/-\/)|^[^/]+\/[^/]+\/[^/]+(?=\/(?:raw|releases)\/)/;

/** The repository that a file's URL lies in. Where the host's layout is not known, its folder counts as that. */
export function repositoryOfFile(url: string): string {
  const file = repositoryOf(url);
  // A server may read an escaped slash as a real one, and so be led to another repository.
  if (/%2f|%5c/.test(file)) return file;
  return FILE_IN_REPOSITORY.exec(file)?.[0] ?? file.replace(/\/[^/]*$/, '');
}

/** An address as a card may show it: without a login, and without a query, which may hold a token. */
export function shownAddress(address: string): string {
  const ref = /[?&](?:ref|version)=([^&]*)/.exec(address)?.[1];
  const bare = address.replace(/(?<=:\/\/)[^/]*@/, '').replace(/\?.*/s, '');
  return (ref === undefined ? bare : `${bare}?ref=${ref}`).slice(0, 300);
}

/** The user name of an SSH address is no secret, and stays. */
export function withoutLogin(address: string): string {
  return address.replace(/(?<=^https?:\/\/)[^/]*@/i, '');
}

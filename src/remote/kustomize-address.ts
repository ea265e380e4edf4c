import type { GitFolder } from '../model/remote.ts';
import { cleanPath } from '../util/file-paths.ts';

const REMOTE = /^(?:git::)?(?:[a-z]+:\/\/|[a-z][a-z\d-]*@[^/:]+[:/]|github\.com[:/])/i;
const HOST = /^(?:[a-z]+:\/\/[^/]+\/|[^/:]+[:/])/i;
// Where the repository's own path ends, in the order in which Kustomize looks for it.
const REPOSITORY_PATHS = [/^.*?_git\/[^/]+/, /^.*?(?=\/\/)/, /^.*?\.git/, /^[^/]+\/[^/]+/];

export function isRemoteReference(reference: string): boolean {
  return REMOTE.test(reference);
}

export function isWebUrl(reference: string): boolean {
  return /^https?:\/\//i.test(reference);
}

/** Undefined for a URL that can only be a file. */
export function remoteBaseOf(reference: string): (GitFolder & { url: string }) | undefined {
  const [address = '', query] = reference.replace(/^git::/i, '').split('?');
  if (isWebUrl(address) && /\.(?:ya?ml|json)$/.test(address)) return undefined;
  const host = HOST.exec(address)?.[0] ?? '';
  const rest = address.slice(host.length);
  const repository = REPOSITORY_PATHS.map((pattern) => pattern.exec(rest)?.[0]).find(Boolean);
  if (repository === undefined) return undefined;
  const parameters = new URLSearchParams(query);
  return {
    url: host + repository,
    revision: parameters.get('ref') || parameters.get('version') || 'HEAD',
    path: cleanPath(rest.slice(repository.length)),
  };
}

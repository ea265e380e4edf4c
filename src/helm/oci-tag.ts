import * as z from 'zod';
import { messageOf } from '../util/errors.ts';
import { quoted } from '../util/words.ts';
import { basicToken, credentialsFor } from './credentials.ts';
import { type ChartReference, hostOf, isLoopback, unavailable } from './reference.ts';

const tokenSchema = z.object({ token: z.string().optional(), access_token: z.string().optional() });

const MANIFEST_TYPES = [
  'oci.image.index.v1',
  'oci.image.manifest.v1',
  'docker.distribution.manifest.list.v2',
  'docker.distribution.manifest.v2',
];

/** The digest behind a tag such as `latest`. Helm pulls only versions and digests. */
export async function digestOfTag(reference: ChartReference, signal: AbortSignal): Promise<string> {
  return (
    (await digestAt(reference, signal)) ??
    Promise.reject(unavailable(`the registry has no tag ${quoted(reference.version)}`))
  );
}

/** The digest of a tag in an OCI registry, or null if the registry says that there is none. */
export async function digestAt(
  { url, name, version }: ChartReference,
  signal: AbortSignal,
): Promise<string | null> {
  const manifest = new URL(`${url}/${name}`.replace('oci:', isLoopback(url) ? 'http:' : 'https:'));
  manifest.pathname = `/v2${manifest.pathname}/manifests/${encodeURIComponent(version).replace('%3A', ':')}`;
  if (manifest.host === 'docker.io') manifest.host = 'registry-1.docker.io';
  const accept = MANIFEST_TYPES.map((type) => `application/vnd.${type}+json`).join(', ');
  const ask = (headers: Record<string, string>): Promise<Response> =>
    fetch(manifest, { method: 'HEAD', signal, headers: { accept, ...headers } });
  let response: Response;
  try {
    response = await ask({});
    const challenge = response.headers.get('www-authenticate');
    if (response.status === 401 && challenge) response = await ask(await answer(challenge, url, signal));
  } catch (error) {
    throw unavailable(`${quoted(hostOf(url))} did not resolve the tag: ${messageOf(error)}`);
  }
  if (response.status === 404) return null;
  const digest = response.headers.get('docker-content-digest') ?? '';
  if (response.ok && /^sha256:[\da-f]{64}$/.test(digest)) return digest;
  throw unavailable(`the registry gave no digest for the tag ${quoted(version)} (${response.status})`);
}

async function answer(challenge: string, url: string, signal: AbortSignal): Promise<Record<string, string>> {
  const credentials = credentialsFor(url);
  const basic: Record<string, string> = credentials
    ? { authorization: `Basic ${basicToken(credentials)}` }
    : {};
  if (!/^bearer /i.test(challenge)) return basic;
  const field = (key: string): string => new RegExp(`\\b${key}="([^"]*)"`).exec(challenge)?.[1] ?? '';
  const realm = new URL(field('realm'));
  if (realm.protocol !== 'https:' && !isLoopback(url)) throw new Error('its token service is not on HTTPS');
  for (const key of ['service', 'scope']) realm.searchParams.set(key, field(key));
  const response = await fetch(realm, { signal, headers: realm.host === hostOf(url) ? basic : {} });
  const granted = tokenSchema.safeParse(await response.json().catch(() => undefined)).data;
  const token = granted?.token ?? granted?.access_token ?? '';
  return /^[!-~]+$/.test(token) ? { authorization: `Bearer ${token}` } : {};
}

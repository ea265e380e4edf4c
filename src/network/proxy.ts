import { BlockList, isIP } from 'node:net';
import { ProvisoError } from '../util/errors.ts';

const LOOPBACK = ['localhost', '127.0.0.0/8', '::1'];

/**
 * The proxy for an address, by the rules of kubectl and Helm. Node's and Git's own differ from those and from each
 * other, in ranges, ports and loopback, and one `NO_PROXY` must mean the same to every connection.
 */
export function proxyFor(address: string | URL, env = process.env): string | undefined {
  const url = new URL(address);
  const proxy = proxyIn(url.protocol === 'http:' ? 'HTTP_PROXY' : 'HTTPS_PROXY', env);
  if (proxy === undefined) return undefined;
  const exceptions = (env.NO_PROXY || env.no_proxy || '').toLowerCase().match(/[^\s,]+/g) ?? [];
  return [...LOOPBACK, ...exceptions].some((entry) => covers(entry, url)) ? undefined : proxy;
}

export function proxyIn(name: 'HTTP_PROXY' | 'HTTPS_PROXY', env = process.env): string | undefined {
  const given = (env[name] || env[name.toLowerCase()])?.trim();
  if (!given) return undefined;
  const url = URL.parse(given.includes('://') ? given : `http://${given}`);
  if (url && /^(?:https?|socks5):$/.test(url.protocol)) return url.href;
  // The value is not quoted, since it may hold a password.
  throw new ProvisoError('bad-setting', `\`${name}\` must be an http, https or socks5 URL`);
}

function covers(entry: string, url: URL): boolean {
  if (entry === '*') return true;
  const [, name = entry, port] = isIP(entry) ? [] : (/^\[?([^\]]*?)\]?(?::(\d+))?$/.exec(entry) ?? []);
  if (port !== undefined && port !== (url.port || (url.protocol === 'http:' ? '80' : '443'))) return false;
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const [network = '', bits] = name.split('/');
  if (isIP(network)) return isInRange(host, network, bits);
  // With a leading dot it names subdomains alone.
  const domain = name.replace(/^\*/, '');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function isInRange(host: string, network: string, bits: string | undefined): boolean {
  const [family, width] = isIP(network) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const prefix = bits ?? String(width);
  if (isIP(host) !== isIP(network) || !/^\d+$/.test(prefix) || Number(prefix) > width) return false;
  const range = new BlockList();
  range.addSubnet(network, Number(prefix), family);
  return range.check(host, family);
}

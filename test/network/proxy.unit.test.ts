import { expect, test } from 'vitest';
import { proxyFor } from '../../src/network/proxy.ts';

const PROXY = 'http://proxy.corp.test:3128/';

test.each([
  ['https://ghe.corp.test', '', true],
  ['https://ghe.corp.test', '*', false],
  ['https://ghe.corp.test', 'other.test, CORP.test', false],
  ['https://ghe.corp.test', '.corp.test', false],
  ['https://ghe.corp.test', '*.corp.test', false],
  ['https://corp.test', '.corp.test', true],
  ['https://notcorp.test', 'corp.test', true],
  ['https://ghe.corp.test', 'ghe.corp.test:443', false],
  ['https://ghe.corp.test:8443', 'ghe.corp.test:443', true],
  ['https://192.0.2.1:6443', '192.0.2.0/24', false],
  ['https://192.0.2.1:6443', '192.0.2.1:6443', false],
  ['https://192.0.2.1', '192.0.2.128/25,192.0.2.0/99,192.0.2.0/,0.2.1x', true],
  ['https://[2001:db8::1]', '2001:db8::/32', false],
  ['https://[2001:db8::1]', '2001:db8::1', false],
  ['https://[2001:db8::1]:6443', '[2001:db8::1]:6443', false],
  ['https://localhost:3000', '', false],
  ['https://127.0.0.2', '', false],
  ['https://[::1]', '', false],
])('%s with NO_PROXY=%s goes through the proxy: %s', (url, NO_PROXY, isProxied) => {
  expect(proxyFor(url, { HTTPS_PROXY: PROXY, NO_PROXY })).toBe(isProxied ? PROXY : undefined);
});

test('each scheme has its own variable, in either case, and a proxy needs no scheme', () => {
  expect(proxyFor('http://a.test', { HTTPS_PROXY: PROXY })).toBeUndefined();
  expect(proxyFor('https://a.test', { HTTP_PROXY: PROXY })).toBeUndefined();
  expect(proxyFor('http://a.test', { http_proxy: 'proxy.corp.test:3128' })).toBe(PROXY);
});

test('a proxy that is no URL is named, and not repeated', () => {
  expect(() => proxyFor('https://a.test', { HTTPS_PROXY: 'ftp://user:CANARY@proxy' })).toThrow(
    /^`HTTPS_PROXY` must be an http, https or socks5 URL$/,
  );
});

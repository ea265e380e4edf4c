import { pino } from 'pino';
import { afterEach, expect, test, vi } from 'vitest';
import { newRsaKeyPair } from '../../lab/github/keys.ts';
import { probotFor } from '../../src/github/probot.ts';
import { InstallationTokens } from '../../src/github/tokens.ts';

afterEach(() => {
  vi.unstubAllGlobals();
  vi.useRealTimers();
});

test("a token is made at the app's own GitHub, for one repository, and kept until it is old or refused", async () => {
  const asked: unknown[] = [];
  vi.stubGlobal('fetch', async (url, { body }) =>
    Response.json({ token: `token-${asked.push([url, JSON.parse(body)])}` }, { status: 201 }),
  );
  const privateKey = (await newRsaKeyPair()).privateKey.export({ type: 'pkcs1', format: 'pem' });
  const settings: any = { appId: 1, privateKey, webhookSecret: 's', apiUrl: 'https://git.test/api/v3' };
  const tokens = new InstallationTokens(await probotFor(settings, pino({ level: 'silent' })));
  const scope = { installationId: 7, fullName: 'acme/shop' };
  const after = async (seconds) => {
    vi.setSystemTime(Date.now() + seconds * 1000);
    return (await tokens.get(scope)).value;
  };

  expect([await after(0), await after(44 * 60), await after(2 * 60)]).toEqual([
    'token-1',
    'token-1',
    'token-2',
  ]);
  expect(asked[0]).toEqual([
    'https://git.test/api/v3/app/installations/7/access_tokens',
    { repositories: ['shop'] },
  ]);
  tokens.distrust(scope);
  expect([await after(1), await after(5), await after(60)]).toEqual(['token-2', 'token-3', 'token-3']);
});

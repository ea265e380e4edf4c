import { simpleGit } from 'simple-git';
import { messageOf, ProvisoError } from '../model/errors.ts';
import { redact } from '../model/redact.ts';
import { clipped } from '../model/words.ts';

export interface Remote {
  url: string;
  token: string | undefined;
}

const INHERITED = /^(?:PATH|HOME|(?:HTTPS?|NO|ALL)_PROXY|GIT_SSL_CA(?:INFO|PATH)|SSL_CERT_(?:FILE|DIR))$/i;

/** Runs `git fetch` or `git push`. The token travels in the environment: never on disk, in a URL or in arguments. */
export async function transfer(
  dir: string,
  { url, token }: Remote,
  command: [string, ...string[]],
  refspecs: string[],
): Promise<void> {
  const credential = Buffer.from(`x-access-token:${token}`).toString('base64');
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([key]) => INHERITED.test(key))),
    GIT_TERMINAL_PROMPT: '0',
    ...(token && {
      GIT_CONFIG_COUNT: '1',
      GIT_CONFIG_KEY_0: 'http.extraHeader',
      GIT_CONFIG_VALUE_0: `Authorization: Basic ${credential}`,
    }),
  };
  const git = simpleGit({
    baseDir: dir,
    timeout: { block: 120_000 },
    allowEnvironment: Object.keys(env),
    allowConfig: ['http.extraHeader'],
  });
  await git
    .env(env)
    .raw([...command, '--verbose', '--end-of-options', url, ...refspecs])
    .catch((error: unknown) => {
      const cause = clipped(
        redact(messageOf(error), [credential]).trim().split('\n').slice(-3).join(' '),
        400,
      );
      throw new ProvisoError('unavailable', `git ${command[0]} failed: ${cause}`, 10);
    });
}

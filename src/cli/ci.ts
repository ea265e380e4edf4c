import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { runJob } from '../flows/run-job.ts';
import { Repository } from '../git/repository.ts';
import { attempt, ProvisoError } from '../model/errors.ts';
import { claimSchema } from '../model/job.ts';
import { isObject, type JsonObject, stringAt } from '../model/json.ts';
import { validate } from '../model/validate.ts';
import { count } from '../model/words.ts';
import { postToApp } from './app-client.ts';
import { localAccess } from './local.ts';

export interface CiOptions {
  server: string;
  job: string;
  repo: string;
}

const PATIENCE_MILLISECONDS = 120_000;

export async function ci({ server, job, repo }: CiOptions): Promise<void> {
  const { env } = process;
  const audience = server.replace(/\/+$/, '');
  const post = (route: string, body: unknown): Promise<JsonObject> =>
    patiently(async () => {
      const headers = { authorization: `Bearer ${await oidcToken(audience)}` };
      return (await postToApp(server, `/v1/jobs/${encodeURIComponent(job)}/${route}`, headers, body)).body;
    });

  const claim = validate(claimSchema, await post('claim', {}), 'unavailable');
  const remote = { url: `${env.GITHUB_SERVER_URL}/${env.GITHUB_REPOSITORY}.git`, token: env.GITHUB_TOKEN };
  const result = await runJob(claim.subject, new Repository(resolve(repo)), remote, () => localAccess({}));
  await post('result', result);
  if (result.outcome === 'failed') throw new ProvisoError('unavailable', result.reason.replaceAll('\n', ' '));
  // Counts alone: a line of this log that came from a manifest could be read as a workflow command.
  const what =
    result.outcome === 'measured'
      ? count(result.facts.objects.length, 'changed object')
      : `the merge as ${result.progress.state}`;
  process.stdout.write(`Reported ${what}.\n`);
}

/** The app may be restarting, and both of its routes are safe to repeat. */
async function patiently<T>(request: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + PATIENCE_MILLISECONDS;
  for (;;) {
    const result = await attempt(request());
    if (!(result instanceof ProvisoError)) return result;
    const wait = (result.retryAfterSeconds ?? Infinity) * 1000;
    if (Date.now() + wait > deadline) throw result;
    await sleep(wait);
  }
}

async function oidcToken(audience: string): Promise<string> {
  const { ACTIONS_ID_TOKEN_REQUEST_URL: address, ACTIONS_ID_TOKEN_REQUEST_TOKEN: credential } = process.env;
  const url = URL.parse(address ?? '');
  if (!url || !credential)
    throw new ProvisoError(
      'bad-usage',
      'this runs in GitHub Actions, in a job with the permission `id-token: write`',
    );
  url.searchParams.set('audience', audience);
  const answer: unknown = await fetch(url, {
    headers: { authorization: `Bearer ${credential}` },
    signal: AbortSignal.timeout(20_000),
  })
    .then((response) => response.json())
    .catch(() => undefined);
  const token = isObject(answer) ? stringAt(answer, 'value') : undefined;
  if (token === undefined) throw new ProvisoError('unavailable', 'GitHub Actions gave no OIDC token', 5);
  return token;
}

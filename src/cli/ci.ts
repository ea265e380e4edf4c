import { appendFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { baseForJob, runJob } from '../flows/ci/run-job.ts';
import { commitFrom } from '../git/mirror.ts';
import { Repository } from '../git/repository.ts';
import { messageOf, ProvisoError } from '../util/errors.ts';
import { claimSchema, type JobResult, type JobSubject } from '../model/job.ts';
import { type JsonObject, stringAt } from '../util/json.ts';
import { redact } from '../redact/redact.ts';
import { validate } from '../util/validate.ts';
import { clipped, count } from '../util/words.ts';
import { postAsRun } from './actions-client.ts';
import { localAccess } from './local.ts';

export interface CiOptions {
  server: string;
  job: string;
  repo: string;
}

type Post = (route: string, body: unknown) => Promise<JsonObject>;

export async function ci({ server, job, repo }: CiOptions): Promise<void> {
  const post: Post = (route, body) => postAsRun(server, `/v1/jobs/${encodeURIComponent(job)}/${route}`, body);
  const { subject } = validate(claimSchema, await post('claim', {}), 'unavailable');
  const result = await work(subject, new Repository(resolve(repo)), post).catch(
    (error: unknown): JobResult => ({ outcome: 'failed', reason: clipped(redact(messageOf(error)), 2000) }),
  );
  if (!result) return;
  await post('result', result);
  if (result.outcome === 'failed') throw new ProvisoError('unavailable', result.reason.replaceAll('\n', ' '));
  // Counts alone: a line of this log that came from a manifest could be read as a workflow command.
  process.stdout.write(
    `Reported ${result.outcome === 'measured' ? count(result.facts.objects.length, 'changed object') : 'to the app'}.\n`,
  );
}

/** An apply job has no result yet: `proviso apply` sends it, unless the app has ended the job. */
async function work(subject: JobSubject, repository: Repository, post: Post): Promise<JobResult | undefined> {
  const { env } = process;
  const remote = { url: `${env.GITHUB_SERVER_URL}/${env.GITHUB_REPOSITORY}.git`, token: env.GITHUB_TOKEN };
  if (subject.kind === 'check' || subject.kind === 'observe')
    return runJob(subject, repository, remote, () => localAccess({}));
  if (subject.kind === 'act') {
    const files = env.PROVISO_ACT_KUBECONFIG;
    if (!files) return { outcome: 'acted', stopped: 'the job has no `PROVISO_ACT_KUBECONFIG`' };
    const { act } = await import('../flows/ci/act.ts');
    const base = await baseForJob(subject, subject.configuredBy, repository, remote);
    return act(base, subject.action, { access: localAccess({}), writer: { files } }, async (facts) => {
      const answer = await post('ticket', facts);
      return answer.stopped === null ? null : (stringAt(answer, 'stopped') ?? 'the app gave no leave to act');
    });
  }
  if (subject.kind === 'plan' && subject.trial) {
    const { planTrial } = await import('../flows/terraform/speculative-plan.ts');
    const base = await baseForJob(subject, subject.base, repository, remote);
    return {
      outcome: 'planned',
      workspaces: await planTrial(base, subject.workspaces[0] ?? '', subject.trial),
    };
  }
  const key = env.PROVISO_PLAN_KEY ?? '';
  if (subject.kind === 'plan') {
    const { planChange } = await import('../flows/terraform/plan.ts');
    const base = await baseForJob(subject, subject.base, repository, remote);
    return {
      outcome: 'planned',
      workspaces: await planChange(
        base,
        await commitFrom(repository, remote, subject.head),
        subject.workspaces,
        { key },
      ),
    };
  }
  const { savePlan } = await import('../flows/terraform/saved-plan.ts');
  const planId = await savePlan(
    await baseForJob(subject, subject.commit, repository, remote),
    subject,
    key,
    async (offer) => {
      const answer = await post('plan-id', offer);
      if (answer.planId === null) process.stdout.write(`Nothing to apply: ${stringAt(answer, 'reason')}.\n`);
      return stringAt(answer, 'planId');
    },
  );
  if (planId === undefined) return undefined;
  process.stdout.write(`Plan id: ${planId}\n`);
  if (env.GITHUB_OUTPUT) await appendFile(env.GITHUB_OUTPUT, `plan-id=${planId}\n`);
  return undefined;
}

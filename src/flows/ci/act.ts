import { writeOnce } from '../../cluster/act.ts';
import { type Endpoint, endpointFor } from '../../cluster/kubeconfig.ts';
import type { ApiRequest } from '../../cluster/transport.ts';
import { ProvisoError } from '../../util/errors.ts';
import type { Facts } from '../../model/facts.ts';
import type { JobResult } from '../../model/job.ts';
import { redact } from '../../redact/redact.ts';
import { Refusal } from '../../model/verdict.ts';
import { clipped } from '../../util/words.ts';
import { stringAt } from '../../util/json.ts';
import { measureAction } from '../measure/live-action.ts';
import { baseForJob, type JobContext, type SubjectOf } from './context.ts';

/** Carries out an approved action. It measures as the dry-run did, and uses the writing identity for one request. */
export async function runAct(subject: SubjectOf<'act'>, context: JobContext): Promise<JobResult> {
  const files = context.env.PROVISO_ACT_KUBECONFIG;
  if (!files) return { outcome: 'acted', stopped: 'the job has no `PROVISO_ACT_KUBECONFIG`' };
  const base = await baseForJob(subject, subject.configuredBy, context);
  const prepare = async (): Promise<{ facts: Facts; request: ApiRequest; endpoint: Endpoint }> => {
    const { facts, write } = await measureAction(base, subject.action, null, context.newAccess());
    if (!write) throw new Error('an action was measured without a dry-run');
    return { facts, request: write.request, endpoint: await endpointFor({ files }, write.context) };
  };
  const ready = await prepare().catch((error: unknown) => {
    if (error instanceof Refusal || error instanceof ProvisoError) return error.message;
    throw error;
  });
  const stopped =
    typeof ready === 'string'
      ? ready
      : ((await consumeTicket(context, ready.facts)) ?? (await writeOnce(ready.endpoint, ready.request)));
  return { outcome: 'acted', stopped: stopped === null ? null : clipped(redact(stopped), 2000) };
}

/** Returns null once the app has spent the ticket on this job, or else the reason that it will not. */
async function consumeTicket({ post }: JobContext, facts: Facts): Promise<string | null> {
  const answer = await post('ticket', facts);
  return answer.stopped === null ? null : (stringAt(answer, 'stopped') ?? 'the ticket was not approved');
}

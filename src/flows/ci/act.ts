import type { Access } from '../../cluster/access.ts';
import { writeOnce } from '../../cluster/act.ts';
import { type Endpoint, endpointFor, type KubeconfigSource } from '../../cluster/kubeconfig.ts';
import type { ApiRequest } from '../../cluster/transport.ts';
import { ProvisoError } from '../../util/errors.ts';
import type { Facts } from '../../model/facts.ts';
import type { JobResult } from '../../model/job.ts';
import { redact } from '../../redact/redact.ts';
import type { LiveAction } from '../../model/ticket.ts';
import { Refusal } from '../../model/verdict.ts';
import { clipped } from '../../util/words.ts';
import type { Base } from '../base.ts';
import { measureAction } from '../measure/live-action.ts';

/**
 * The CI side of an approved action. It measures as the dry-run did, and `writer` serves for the one write alone.
 * `consume` gives the reason where the app keeps the ticket back.
 */
export async function act(
  base: Base,
  action: LiveAction,
  { access, writer }: { access: Access; writer: KubeconfigSource },
  consume: (facts: Facts) => Promise<string | null>,
): Promise<JobResult> {
  const prepare = async (): Promise<{ facts: Facts; request: ApiRequest; endpoint: Endpoint }> => {
    const { facts, write } = await measureAction(base, action, null, access);
    if (!write) throw new Error('an action was measured without a dry-run');
    return { facts, request: write.request, endpoint: await endpointFor(writer, write.context) };
  };
  const ready = await prepare().catch((error: unknown) => {
    if (error instanceof Refusal || error instanceof ProvisoError) return error.message;
    throw error;
  });
  const stopped =
    typeof ready === 'string'
      ? ready
      : ((await consume(ready.facts)) ?? (await writeOnce(ready.endpoint, ready.request)));
  return { outcome: 'acted', stopped: stopped === null ? null : clipped(redact(stopped), 2000) };
}

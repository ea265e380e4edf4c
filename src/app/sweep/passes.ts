import { liveDifferences } from '../../flows/outcome/pass-watch.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { accessOf, isTrusted } from '../app.ts';
import { type SweepContext, wake } from './context.ts';

/** Queues each pass whose workloads are no longer as they were measured. It makes no call to GitHub. */
export async function sweepPasses(context: SweepContext): Promise<void> {
  const { app, repo, items } = context;
  const passes = items.flatMap(({ id, state, checkStatus: { pass } }) =>
    state === 'open' && pass?.watch ? { id, watch: pass.watch } : [],
  );
  if (passes.length === 0) return;
  // The passes share their reads, so that many on one namespace cost one list.
  const access = accessOf(app, { mayUseAccess: await isTrusted(app, repo) });
  const looks = passes.map(async ({ id, watch }) => {
    // A cluster that is away shows no growth, and the pass still ends when its facts expire.
    const differences = await attempt(liveDifferences(watch, access));
    const isNew = differences && !(differences instanceof ProvisoError) && differences !== watch.confirmed;
    return isNew ? [{ id }] : [];
  });
  await wake(context, (await Promise.all(looks)).flat());
}

import { withoutEnvValues } from '../../redact/env-values.ts';
import { ProvisoError } from '../../util/errors.ts';
import type { Proposal } from '../../model/proposal.ts';
import type { WorkItem } from '../../store/work-item.ts';
import type { App } from '../app.ts';
import type { Caller } from '../callers/authenticate.ts';
import { reconciled } from '../reconciled.ts';

export function proposalOf({ id, state, number, url, report: whole, outcome, errand }: WorkItem): Proposal {
  const report = whole && withoutEnvValues(whole);
  if (errand?.kind === 'action') {
    const issue = number === null || url === null ? null : { number, url };
    const ticket = { id, state: errand.state, detail: errand.detail, expiresAt: errand.expiresAt, issue };
    return { id, state, pullRequest: null, report, outcome, ticket };
  }
  return {
    id,
    state,
    pullRequest: number === null || url === null ? null : { number, url },
    report,
    outcome,
  };
}

export function noSuchProposal(): ProvisoError {
  return new ProvisoError('not-found', 'there is no such proposal of the agent with this token');
}

/** An agent sees only its own proposals; any other looks as if it did not exist. */
export async function ownProposal(
  { app, caller }: { app: App; caller: Caller },
  id: string,
): Promise<WorkItem> {
  const pull = await app.store.workItems.get(id);
  if (pull?.proposal?.agent !== caller.agent.name || pull.repositoryId !== caller.clone.repo.id)
    throw noSuchProposal();
  return pull;
}

export async function withdraw(app: App, pull: WorkItem): Promise<WorkItem> {
  if (pull.state === 'merged')
    throw new ProvisoError(
      'conflict',
      'the proposal has been merged: propose the opposite change to undo it',
    );
  await app.store.workItems.update(pull.id, { withdrawn: true });
  return reconciled(app, pull.id, () => false);
}

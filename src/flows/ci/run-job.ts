import { setTimeout as sleep } from 'node:timers/promises';
import type { Access } from '../../cluster/access.ts';
import { commitFrom } from '../../git/mirror.ts';
import type { Remote } from '../../git/remote.ts';
import type { Repository } from '../../git/repository.ts';
import type { JobResult, JobSubject } from '../../model/job.ts';
import { startingFrom } from '../../model/outcome.ts';
import { measureAction } from '../measure/live-action.ts';
import { type Base, openBase } from '../base.ts';
import { measure } from '../measure/measure.ts';
import { progressOf } from '../measure/rollout-progress.ts';

const POLL_MILLISECONDS = 2000;

/** The CI side of a job. The change is read as data, and nothing in it is run. */
export async function runJob(
  subject: Extract<JobSubject, { kind: 'check' | 'observe' }>,
  repository: Repository,
  remote: Remote,
  newAccess: () => Access,
): Promise<JobResult> {
  const baseAt = (sha: string): Promise<Base> => baseForJob(subject, sha, repository, remote);
  if (subject.kind === 'check') {
    const [base, head] = [await baseAt(subject.base), await commitFrom(repository, remote, subject.head)];
    return {
      outcome: 'measured',
      base: base.commit.sha,
      head: head.sha,
      facts: subject.action
        ? (await measureAction(base, subject.action, null, newAccess())).facts
        : await measure(base, head, newAccess()),
    };
  }
  const [merged, end] = [await baseAt(subject.prediction.commit), Date.now() + subject.watchSeconds * 1000];
  for (let { prediction } = subject; ;) {
    const progress = await progressOf(merged, remote, prediction, newAccess());
    if (progress.state === 'healthy' || progress.state === 'failed' || Date.now() >= end)
      return { outcome: 'observed', progress };
    prediction = startingFrom(prediction, progress);
    await sleep(POLL_MILLISECONDS);
  }
}

export async function baseForJob(
  { origin, configuredBy }: JobSubject,
  sha: string,
  repository: Repository,
  remote: Remote,
): Promise<Base> {
  return openBase(
    repository,
    await commitFrom(repository, remote, sha),
    origin,
    await commitFrom(repository, remote, configuredBy),
  );
}

import type { Access } from '../cluster/access.ts';
import { commitFrom } from '../git/mirror.ts';
import type { Remote } from '../git/remote.ts';
import type { Repository } from '../git/repository.ts';
import { messageOf } from '../model/errors.ts';
import type { Claim, JobResult } from '../model/job.ts';
import { redact } from '../model/redact.ts';
import { clipped } from '../model/words.ts';
import { openBase } from './base.ts';
import { measure } from './measure.ts';

/** The CI side of a job. The change is read as data, and nothing in it is run. */
export async function runJob(
  { subject }: Claim,
  repository: Repository,
  remote: Remote,
  access: Access,
): Promise<JobResult> {
  try {
    const base = await openBase(
      repository,
      await commitFrom(repository, remote, subject.base),
      subject.origin,
    );
    const head = await commitFrom(repository, remote, subject.head);
    return {
      outcome: 'measured',
      base: base.commit.sha,
      head: head.sha,
      facts: await measure(base, head, access),
    };
  } catch (error) {
    return { outcome: 'failed', reason: clipped(redact(messageOf(error)), 2000) };
  }
}

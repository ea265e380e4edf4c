import { commitFrom } from '../../git/mirror.ts';
import type { JobResult } from '../../model/job.ts';
import { planChange } from '../terraform/plan.ts';
import { runSpeculativePlan } from '../terraform/speculative-plan.ts';
import { baseForJob, type JobContext, type SubjectOf } from './context.ts';

/** Runs `terraform plan`, for a pull request or for an agent's request that has none. */
export async function runPlan(subject: SubjectOf<'plan'>, context: JobContext): Promise<JobResult> {
  const base = await baseForJob(subject, subject.base, context);
  const workspaces = subject.trial
    ? await runSpeculativePlan(base, subject.workspaces[0] ?? '', subject.trial)
    : await planChange(
        base,
        await commitFrom(context.repository, context.remote, subject.head),
        subject.workspaces,
        {
          key: context.env.PROVISO_PLAN_KEY ?? '',
        },
      );
  return { outcome: 'planned', workspaces };
}

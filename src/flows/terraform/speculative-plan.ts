import { OFFLINE } from '../../cluster/access.ts';
import type { Commit } from '../../git/repository.ts';
import { intentSchema } from '../../intent/intent.ts';
import type { WorkspaceFact } from '../../model/terraform.ts';
import type { SpeculativePlan } from '../../model/ticket.ts';
import { validate } from '../../util/validate.ts';
import { Refusal } from '../../model/verdict.ts';
import { listed } from '../../util/words.ts';
import type { Base } from '../base.ts';
import { draft } from '../propose/draft.ts';

/** Makes a commit, on no branch, that sets these variables as an intent would. */
export async function speculativeCommit(
  base: Base,
  workspace: string,
  { vars }: SpeculativePlan,
): Promise<Commit> {
  if (Object.keys(vars).length === 0) return base.commit;
  const changes = [{ action: 'terraform.set_vars', workspace, vars }];
  const intent = validate(intentSchema, { changes }, 'bad-intent');
  const { commit, report } = await draft(base, intent, { scope: null, access: OFFLINE });
  const refusal = report.verdict.reasons.find(({ effect }) => effect === 'refuse');
  if (!commit && refusal && refusal.rule !== 'no-effect')
    throw new Refusal(
      refusal.rule === 'facts-unavailable' ? refusal.rule : 'cannot-edit',
      refusal.message,
      refusal.remedy,
    );
  const code = report.facts.terraform.flatMap(({ runsCode }) => runsCode);
  if (code.length > 0)
    throw new Refusal(
      'cannot-edit',
      `With these values a plan could run new code: ${listed(code, 3)}.`,
      'Propose the change, so that an approver can allow its plan.',
    );
  return commit ?? base.commit;
}

/** A speculative plan is made without a key, so it has no digest and can never be applied. */
export async function runSpeculativePlan(
  base: Base,
  workspace: string,
  request: SpeculativePlan,
  workTree?: string,
): Promise<WorkspaceFact[]> {
  const head = await speculativeCommit(base, workspace, request);
  const { planChange } = await import('./plan.ts');
  return planChange(base, head, [workspace], { targets: request.targets, workTree });
}

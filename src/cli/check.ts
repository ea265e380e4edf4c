import { measure } from '../flows/measure.ts';
import { reportOf } from '../model/report.ts';
import { judge } from '../risk/judge.ts';
import type { Actor } from '../risk/rule.ts';
import { localAccess, localBase, type LocalOptions, printReport, scopeOf } from './local.ts';

export interface CheckOptions extends LocalOptions {
  head: string;
}

export async function check(options: CheckOptions): Promise<void> {
  const base = await localBase(options);
  const head = await base.repository.commit(options.head);
  const actor: Actor =
    options.agent === undefined
      ? { kind: 'contributor' }
      : { kind: 'agent', scope: scopeOf(base, options.agent) };
  const facts = await measure(base, head, localAccess(options));
  const verdict = judge(facts, base.layout.config.policy, { actor, request: null });
  printReport(
    reportOf({ base: base.commit.sha, head: head.sha, branch: null, summary: null }, facts, verdict),
    options.format,
  );
}

import type { Access } from '../cluster/access.ts';
import { factsOf } from '../footprint/facts.ts';
import type { Commit } from '../git/repository.ts';
import { actionOf } from '../intent/actions.ts';
import { type Intent, requestOf, summaryOf, titleOf } from '../intent/intent.ts';
import type { AgentConfig, Policy } from '../model/config.ts';
import { ProvisoError } from '../model/errors.ts';
import type { Facts } from '../model/facts.ts';
import { describeObject, identityOf, refOf } from '../model/object.ts';
import { isEncrypted } from '../model/redact.ts';
import { type Report, reportOf } from '../model/report.ts';
import { Refusal } from '../model/verdict.ts';
import { judge } from '../risk/judge.ts';
import type { Context } from '../risk/rule.ts';
import type { Base } from './base.ts';
import { earlierTemplate } from './earlier-template.ts';
import { editUntil, type Wish } from './edit-loop.ts';
import { findObject } from './find-object.ts';
import { measure } from './measure.ts';

export interface Draft {
  /** On no branch yet. Absent when the intent could not be written. */
  commit: Commit | undefined;
  report: Report;
}

export interface Proposer {
  /** Null for an agent that is limited by policy alone. */
  scope: AgentConfig | null;
  access: Access;
  /** Lines to end the commit message with. */
  trailers: string[];
}

/** An intent as a commit, measured and judged. Whether the commit gets a branch is the caller's business. */
export async function draft(base: Base, intent: Intent, proposer: Proposer): Promise<Draft> {
  const conclude = (facts: Facts, commit?: Commit, refusal?: Refusal): Draft => {
    const change = { base: base.commit.sha, head: (commit ?? base.commit).sha, intent };
    return {
      commit,
      report: reportOnIntent(change, facts, base.layout.config.policy, { scope: proposer.scope, refusal }),
    };
  };
  const unmeasured = factsOf({ basis: proposer.access.basis, measuredAt: new Date().toISOString() });

  // Past a boundary nothing is looked up, so a refusal tells an agent nothing about what is there.
  const atFirstSight = conclude(unmeasured);
  if (atFirstSight.report.verdict.decision === 'refuse') return atFirstSight;
  try {
    const { snapshot } = await editUntil(base.layout, await wishesOf(base, intent, proposer));
    const files = await Promise.all(
      [...snapshot.edits].map(async ([path, text]) => ({
        path,
        text,
        mode: (await snapshot.entry(path))?.mode ?? '100644',
      })),
    );
    const message = [titleOf(intent), '', ...proposer.trailers].join('\n').trimEnd();
    const commit =
      files.length === 0 ? undefined : await base.repository.writeCommit(base.commit, files, `${message}\n`);
    return conclude(await measure(base, commit ?? base.commit, proposer.access), commit);
  } catch (error) {
    if (error instanceof Refusal) return conclude(unmeasured, undefined, error);
    if (!(error instanceof ProvisoError) || error.code !== 'bad-yaml') throw error;
    return conclude(
      unmeasured,
      undefined,
      new Refusal('cannot-edit', error.message, 'Have a person correct that file.'),
    );
  }
}

export function reportOnIntent(
  {
    base,
    head,
    intent,
    branch = null,
  }: { base: string; head: string; intent: Intent; branch?: string | null },
  facts: Facts,
  policy: Policy,
  { scope, ...context }: { scope: AgentConfig | null } & Pick<Context, 'refusal' | 'now'>,
): Report {
  const verdict = judge(facts, policy, {
    ...context,
    actor: { kind: 'agent', scope },
    request: requestOf(intent),
  });
  return reportOf({ base, head, branch, summary: summaryOf(intent) }, facts, verdict);
}

/** Changes to one object build on each other, in the intent's order. */
async function wishesOf(base: Base, intent: Intent, { scope, access }: Proposer): Promise<Wish[]> {
  const wishes = new Map<string, Wish>();
  for (const change of intent.changes) {
    const action = actionOf(change);
    const subject = await findObject(base.layout, change, action, scope);
    const { target, object } = subject;
    if (isEncrypted(object)) {
      throw new Refusal(
        'cannot-edit',
        `${describeObject(refOf(object))} is encrypted.`,
        'Have a person who holds the key make this change.',
      );
    }
    const key = `${target.name} ${identityOf(object)}`;
    const wanted = await action.wanted(change, wishes.get(key)?.wanted ?? object, {
      earlierTemplate: (revision) => earlierTemplate(base, subject, revision, access),
    });
    wishes.set(key, { target: target.name, wanted });
  }
  return [...wishes.values()];
}

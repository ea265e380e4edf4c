import type { AgentConfig } from '../../../model/config.ts';
import { attempt, ProvisoError } from '../../../model/errors.ts';
import type { Level } from '../../../model/verdict.ts';
import type { App, Clone } from '../app.ts';

/** Counts one call (L0), or one proposal of a level, against an agent's hour and GitHub's. Gives the way to take that back. */
export async function spendAllowance(
  { store, budget }: App,
  { clone: { repo }, agent }: { clone: Clone; agent: AgentConfig | null },
  level: Level | 'L0',
): Promise<() => Promise<void>> {
  if (!agent) return async () => undefined;
  const now = new Date();
  const limits = [
    ...(level === 'L0' ? [] : [{ what: 'proposals', most: agent.proposalsPerHour }]),
    { what: level === 'L0' ? 'calls' : `${level} proposals`, most: agent.perHour[level] },
  ];
  const taken: (() => Promise<void>)[] = [];
  const giveBack = async (): Promise<void> => {
    for (const undo of taken) await undo();
  };
  for (const { what, most } of limits) {
    if (most === undefined) continue;
    const key = `${agent.name} ${what}`;
    const wait = await store.rates.take(repo.id, key, now, most);
    if (wait !== undefined) {
      await giveBack();
      throw new ProvisoError(
        'rate-limited',
        `agent \`${agent.name}\` has made its ${most} ${what} for this hour`,
        wait,
      );
    }
    taken.push(() => store.rates.giveBack(repo.id, key, now));
  }
  if (level === 'L0') return giveBack;
  const admission = await attempt(budget.admit(repo.installationId, `${repo.id} ${agent.name}`));
  if (admission instanceof ProvisoError) {
    await giveBack();
    throw admission;
  }
  taken.push(admission);
  return giveBack;
}

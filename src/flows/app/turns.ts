import type { AgentConfig } from '../../model/config.ts';
import { ProvisoError } from '../../model/errors.ts';
import type { Level } from '../../model/verdict.ts';
import type { App, Clone } from './app.ts';

/** Counts one call (L0), or one proposal of a level, against an agent's hour. Gives the way to take that back. */
export async function takeTurn(
  { store }: App,
  { clone: { repo }, agent }: { clone: Clone; agent: AgentConfig | null },
  level: Level | 'L0',
): Promise<() => Promise<void>> {
  if (!agent) return async () => undefined;
  const now = new Date();
  const limits = [
    ...(level === 'L0' ? [] : [{ what: 'proposals', most: agent.proposalsPerHour }]),
    { what: level === 'L0' ? 'calls' : `${level} proposals`, most: agent.perHour[level] },
  ];
  const taken: string[] = [];
  const giveBack = async (): Promise<void> => {
    for (const key of taken) await store.rates.giveBack(repo.id, key, now);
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
    taken.push(key);
  }
  return giveBack;
}

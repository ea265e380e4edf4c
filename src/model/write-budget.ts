import * as z from 'zod';

/** What GitHub allows one installation. Zero is no limit. */
export interface WriteLimits {
  perHour: number;
  perMinute: number;
  spacingMilliseconds: number;
}

/** The most urgent first: taking back a pass, any other write to what is open, and opening something. */
export const URGENCIES = ['withdrawal', 'verdict', 'opening'] as const;
export type Urgency = (typeof URGENCIES)[number];

/** What an installation did in the last hour, oldest first. Times are milliseconds since 1970. */
export const ledgerSchema = z.object({
  writes: z.array(z.number()).default([]),
  admitted: z.array(z.object({ at: z.number(), agent: z.string() })).default([]),
});
export type Ledger = z.output<typeof ledgerSchema>;

/** Until when GitHub wants no call at all, until when little is left of its primary limit, and until when next to none. */
export const waitsSchema = z.object({
  pausedUntil: z.number(),
  lowUntil: z.number(),
  scarceUntil: z.number(),
});
export type Waits = z.output<typeof waitsSchema>;

/** What each installation has spent of GitHub's limits, for all replicas together. */
export interface Ledgers {
  waits(installationId: number): Promise<Waits>;
  extendWaits(installationId: number, waits: Waits): Promise<void>;
  all(): Promise<Ledger[]>;
  /** Books time after all that is booked, or from now, and gives its end. */
  book(installationId: number, milliseconds: number): Promise<number>;
  /** Stores what `change` makes of the ledger, and asks it again if another was quicker. A number is handed back instead. */
  change(installationId: number, change: (ledger: Ledger) => Ledger | number): Promise<number | undefined>;
}

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
/** How much of a limit may be spent before each kind has to wait. */
const SHARES = { withdrawal: 1, verdict: 0.9, opening: 0.8, admission: 0.7 };
const WRITES_TO_A_VERDICT = 6;
/** An agent may hold this many times what is still free, so the one that holds most is the first to wait. */
const HELD_TO_FREE = 4;

export function lastHourOf({ writes, admitted }: Ledger, now: number): Ledger {
  return {
    writes: writes.filter((at) => at > now - HOUR),
    admitted: admitted.filter(({ at }) => at > now - HOUR),
  };
}

/** The earliest time for one more write. */
export function nextWriteAt({ writes }: Ledger, limits: WriteLimits, urgency: Urgency): number {
  const after = (limit: number, span: number): number =>
    limit === 0 ? 0 : (writes.at(-Math.ceil(limit * SHARES[urgency])) ?? -Infinity) + span;
  return Math.max(
    0,
    after(limits.perHour, HOUR),
    after(limits.perMinute, MINUTE),
    after(Math.sign(limits.spacingMilliseconds), limits.spacingMilliseconds),
  );
}

/** The earliest time at which there is room to take one more proposal of this agent as far as its verdict. */
export function nextAdmissionAt(
  ledger: Ledger,
  { perHour }: WriteLimits,
  agent: string,
  now: number,
): number {
  const hasRoom = (time: number): boolean => {
    const { writes, admitted } = lastHourOf(ledger, time);
    // What was admitted counts at once, though its writes are still to come.
    const free = perHour * SHARES.admission - Math.max(writes.length, admitted.length * WRITES_TO_A_VERDICT);
    const held = admitted.filter((one) => one.agent === agent).length * WRITES_TO_A_VERDICT;
    return free >= WRITES_TO_A_VERDICT && held <= HELD_TO_FREE * (free - WRITES_TO_A_VERDICT);
  };
  if (hasRoom(now)) return now;
  const expiries = [...ledger.writes, ...ledger.admitted.map(({ at }) => at)].map((at) => at + HOUR);
  return expiries.toSorted((a, b) => a - b).find(hasRoom) ?? now + HOUR;
}

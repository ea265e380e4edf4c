const [MINUTE, HOUR] = [60_000, 3_600_000];
const REQUESTS_AN_HOUR = 5000;

export interface Call {
  at: number;
  /** Any method but GET, bar the request for a token: GitHub does not say which of them create content. */
  isWrite: boolean;
  /** An answer of 304 is free of the hourly limit. */
  isUnchanged: boolean;
}

interface Limit {
  name: string;
  most: number;
  window: number;
  cost: (call: Call) => number;
}

/** GitHub's published limits for one installation. */
const LIMITS: Limit[] = [
  { name: 'writes a minute', most: 80, window: MINUTE, cost: ({ isWrite }) => Number(isWrite) },
  { name: 'writes an hour', most: 500, window: HOUR, cost: ({ isWrite }) => Number(isWrite) },
  { name: 'points a minute', most: 900, window: MINUTE, cost: ({ isWrite }) => (isWrite ? 5 : 1) },
  {
    name: 'requests an hour',
    most: REQUESTS_AN_HOUR,
    window: HOUR,
    cost: ({ isUnchanged }) => Number(!isUnchanged),
  },
];

export type LimitUse = Record<string, { limit: number; peak: number }>;

/** The limits over sliding windows, which is the strictest way to read them. */
export class RateLimits {
  readonly use: LimitUse = {};
  #calls: Call[] = [];

  /** What GitHub tells a client of its primary limit. */
  headers(): Record<string, string> {
    const counted = this.#calls.filter(({ isUnchanged }) => !isUnchanged);
    return {
      'x-ratelimit-limit': `${REQUESTS_AN_HOUR}`,
      'x-ratelimit-remaining': `${REQUESTS_AN_HOUR - counted.length}`,
      'x-ratelimit-reset': `${Math.ceil(((counted[0]?.at ?? Date.now()) + HOUR) / 1000)}`,
    };
  }

  /** Counts a call, or gives the seconds to wait if it passes a limit. */
  admit(call: Call): number | undefined {
    this.#calls.splice(0, this.#calls.findLastIndex(({ at }) => at <= call.at - HOUR) + 1);
    let wait: number | undefined;
    for (const { name, most, window, cost } of LIMITS) {
      const counted = this.#calls.filter((one) => one.at > call.at - window && cost(one) > 0);
      const used = counted.reduce((total, one) => total + cost(one), cost(call));
      this.use[name] = { limit: most, peak: Math.max(this.use[name]?.peak ?? 0, used) };
      if (used > most) wait = Math.ceil(((counted[0] ?? call).at + window - call.at) / 1000);
    }
    if (wait === undefined) this.#calls.push(call);
    return wait;
  }
}

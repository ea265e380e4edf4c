import { stringify } from 'yaml';
import type { CauseTally } from '../../model/replay.ts';
import { distinct } from '../../util/words.ts';

/** One thing that a card could not tell. */
export interface Cause {
  code: string;
  subject: string;
  reason: string;
}

interface Mend {
  remedy: string;
  configuration?: (causes: Cause[]) => object | undefined;
}

const MENDS: Record<string, Mend> = {
  'no-target': {
    remedy:
      'If these files are deployed, name their root under `clusters` or their folder under `targets`. If not, list them under `ignore`.',
    configuration: (causes) => {
      const ignore = distinct(causes.flatMap(({ subject }) => /^`(.+)`$/.exec(subject)?.[1] ?? []));
      return ignore.length > 0 ? { ignore } : undefined;
    },
  },
  'not-fetched': {
    remedy: 'Run it where these sources can be reached, with their hosts under `chartHosts`.',
  },
  encrypted: { remedy: 'Nothing mends this: Proviso decrypts nothing, and a person reviews these files.' },
  unavailable: { remedy: 'Each card names what failed.' },
  'not-planned': { remedy: 'Run `proviso check` on the commit, with the credentials for a plan.' },
};

export function mendFor(code: string, causes: Cause[]): Pick<CauseTally, 'remedy' | 'configuration'> {
  const mend = MENDS[code];
  const configuration = mend?.configuration?.(causes);
  return {
    remedy: mend?.remedy ?? 'No setting mends this; each card names the cause.',
    configuration: configuration ? stringify(configuration, { lineWidth: 0 }) : null,
  };
}

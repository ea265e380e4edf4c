import { stringify } from 'yaml';
import type { Cause, CauseTally } from '../../model/replay.ts';
import type { Layout } from '../../render/layout.ts';
import { matchesAny } from '../../util/globs.ts';
import { distinct } from '../../util/words.ts';
import { proposedIgnores } from '../proposed-config.ts';

interface Mend {
  remedy: string;
  /** The keys to add. An empty list is left out. `layout` is that of the newest commit. */
  configuration?: (causes: Cause[], layout: Layout) => Promise<Record<string, unknown[] | object>>;
}

const ON_THE_CARDS = 'No setting mends this. Each card names the cause.';

const MENDS: Record<Cause['code'], Mend> = {
  'no-target': {
    remedy:
      'If these are deployed, give their cluster and its `root` under `clusters`; `proviso targets` shows what was found. If not, list them under `ignore`.',
    configuration: async (causes, layout) => ({
      clusters: await clustersSelected(layout),
      ignore: await ignoresFor(causes, layout),
    }),
  },
  'not-fetched': {
    remedy:
      'Replay where these sources can be reached. One that the default branch does not already name must be listed under `chartHosts` or `repositories`.',
    configuration: async (causes) => ({
      chartHosts: found(causes, /`([^`]+)`, which the base does not use/),
    }),
  },
  plugin: {
    remedy: 'If the plugin only runs Kustomize or Helm, give its command under `argocd.plugins`.',
    configuration: async (causes) => {
      const names = found(causes, /plugin `([^`]+)`, which neither/);
      const plugins = names.map((name) => ({ name, command: 'kustomize build --enable-helm' }));
      return { argocd: plugins.length > 0 ? { plugins } : [] };
    },
  },
  encrypted: { remedy: 'No setting mends this: Proviso decrypts nothing, so a person reviews these files.' },
  'not-modelled': {
    remedy: 'List the kinds and fields that your team counts as routine under `policy.routine`.',
  },
  'not-readable': {
    remedy: "A check that reads the cluster can tell. Flux's variables can also be given under `clusters`.",
  },
  'not-planned': { remedy: 'Run `proviso check` on the commit, with the credentials for a plan.' },
  'own-configuration': { remedy: 'No setting mends this: a change to the checks always asks for approval.' },
  'not-rendered': { remedy: ON_THE_CARDS },
  'not-applied': { remedy: ON_THE_CARDS },
  deferred: { remedy: ON_THE_CARDS },
  unavailable: { remedy: ON_THE_CARDS },
  unspecified: { remedy: ON_THE_CARDS },
};

export async function mendFor(
  code: Cause['code'],
  causes: Cause[],
  layout: Layout | undefined,
): Promise<Pick<CauseTally, 'remedy' | 'configuration'>> {
  const { remedy, configuration } = MENDS[code];
  const keys = Object.entries((layout && (await configuration?.(causes, layout))) ?? {}).filter(
    ([, value]) => Object.keys(value).length > 0,
  );
  return { remedy, configuration: keys.length > 0 ? stringify(Object.fromEntries(keys)) : null };
}

function found(causes: Cause[], pattern: RegExp): string[] {
  return distinct(causes.flatMap(({ reason }) => pattern.exec(reason)?.[1] ?? []));
}

/** An entry to fill in for each set of labels that a `clusters` generator selects by, and that no known cluster has. */
async function clustersSelected(layout: Layout): Promise<object[]> {
  const { notFollowed } = await layout.discovery();
  const selectors = distinct(
    notFollowed.flatMap((reason) => /its clusters with the label (.*);/.exec(reason)?.[1] ?? []),
  );
  return selectors.map((selector, index) => ({
    name: `YOUR-CLUSTER-${index + 1}`,
    labels: Object.fromEntries(
      selector.matchAll(/`([^`=]+)=([^`]*)`/g).map(([, key, value]) => [key, value]),
    ),
  }));
}

/** Only what `init` would propose too: to ignore a manifest would hide its changes, and mend nothing. */
async function ignoresFor(causes: Cause[], layout: Layout): Promise<string[]> {
  const paths = distinct(causes.flatMap(({ subject }) => /^`(.+)`$/.exec(subject)?.[1] ?? []));
  const proposed = paths.length > 0 ? await proposedIgnores(layout) : [];
  return proposed.filter((glob) => paths.some((path) => matchesAny([glob], path)));
}

import * as z from 'zod';
import { runGit } from './git/run.ts';
import type { Hub } from './hub.ts';

const LISTS = ['pulls', 'issues', 'activities', 'comments', 'reviews', 'checkRuns', 'runs'] as const;

/** One repository's Git history and records. It holds no key and no token, so it can be kept as a fixture. */
export interface Snapshot {
  /** A pack of all objects, in base64. */
  pack: string;
  refs: [ref: string, sha: string][];
  records: string;
}

const accountSchema = z.object({ login: z.string(), kind: z.string() });
const recordsSchema = z.object({
  lastId: z.number(),
  lists: z.record(z.string(), z.array(z.looseObject({}))),
});

export async function takeSnapshot(hub: Hub): Promise<Snapshot> {
  const lists = Object.fromEntries(LISTS.map((name) => [name, hub[name]]));
  // Records refer to accounts and pull requests, which are written as a login and a number.
  const replacer = (key: string, value: unknown): unknown => {
    if (key === 'env') return {};
    if (key === 'pull') return z.object({ number: z.number() }).parse(value).number;
    const account = accountSchema.safeParse(value).data;
    return account ? { account: account.login } : value;
  };
  return {
    pack: (await runGit(hub.git.dir, ['pack-objects', '--all', '--stdout'])).stdout.toString('base64'),
    refs: [...(await hub.git.refs())],
    records: JSON.stringify({ lastId: hub.nextId(), lists }, replacer, 1),
  };
}

/** Fills an empty repository that has the same users. No webhook is sent. */
export async function restoreSnapshot(hub: Hub, { pack, refs, records }: Snapshot): Promise<void> {
  await hub.git.output(['unpack-objects'], { input: Buffer.from(pack, 'base64') });
  await hub.git.output(['update-ref', '--stdin'], {
    input: refs.map(([ref, sha]) => `create ${ref} ${sha}\n`).join(''),
  });
  const { owner, bot, actions, users } = hub.accounts;
  const reviver = (_key: string, value: unknown): unknown => {
    const login = z.object({ account: z.string() }).safeParse(value).data?.account;
    if (login === undefined) return value;
    const known = [owner, bot, actions, ...users].find((account) => account.login === login);
    return known ?? { ...actions, login };
  };
  const { lastId, lists } = recordsSchema.parse(JSON.parse(records, reviver));
  // A snapshot may be older than the stand-in's labels.
  for (const pull of lists.pulls ?? []) pull.labels ??= [];
  while (hub.nextId() < lastId);
  hub.announcedRefs = new Map(refs.filter(([ref]) => ref.startsWith('refs/heads/')));
  for (const name of LISTS) {
    const threads = [...hub.pulls, ...hub.issues];
    const list = (lists[name] ?? []).map((one) =>
      'pull' in one ? { ...one, pull: threads.find(({ number }) => number === one.pull) } : one,
    );
    Object.assign(hub[name], list);
  }
}

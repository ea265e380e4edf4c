import * as z from 'zod';
import { runCommand } from '../process/command.ts';
import type { Hub } from './hub.ts';

const LISTS = ['pulls', 'issues', 'activities', 'comments', 'reviews', 'checkRuns', 'runs'] as const;

/** One repository's Git history and records. It holds no key and no token, so it can be kept as a fixture. */
export interface Snapshot {
  git: string;
  records: string;
}

const accountSchema = z.object({ login: z.string(), kind: z.string() });
const recordsSchema = z.object({
  lastId: z.number(),
  refs: z.array(z.tuple([z.string(), z.string()])),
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
    git: await runCommand('git', ['fast-export', '--all'], { dir: hub.git.dir }),
    records: JSON.stringify({ lastId: hub.nextId(), refs: [...hub.announcedRefs], lists }, replacer, 1),
  };
}

/** Fills an empty repository that has the same users. No webhook is sent. */
export async function restoreSnapshot(hub: Hub, { git, records }: Snapshot): Promise<void> {
  await runCommand('git', ['fast-import', '--quiet'], { dir: hub.git.dir, stdin: git });
  const { owner, bot, actions, users } = hub.accounts;
  const reviver = (_key: string, value: unknown): unknown => {
    const login = z.object({ account: z.string() }).safeParse(value).data?.account;
    if (login === undefined) return value;
    const known = [owner, bot, actions, ...users].find((account) => account.login === login);
    return known ?? { ...actions, login };
  };
  const { lastId, refs, lists } = recordsSchema.parse(JSON.parse(records, reviver));
  while (hub.nextId() < lastId);
  hub.announcedRefs = new Map(refs);
  for (const name of LISTS) {
    const threads = [...hub.pulls, ...hub.issues];
    const list = (lists[name] ?? []).map((one) =>
      'pull' in one ? { ...one, pull: threads.find(({ number }) => number === one.pull) } : one,
    );
    Object.assign(hub, { [name]: list });
  }
}

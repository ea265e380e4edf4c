import { randomBytes } from 'node:crypto';
import pLimit, { type LimitFunction } from 'p-limit';
import { Accounts } from './accounts.ts';
import { Deliveries } from './deliveries.ts';
import { BareRepository } from './git/repository.ts';
import { type KeyPair, newRsaKeyPair } from './keys.ts';
import type {
  CheckRun,
  Comment,
  Issue,
  LoggedRequest,
  Permission,
  Pull,
  Review,
  Run,
  Runner,
} from './records.ts';
import { type AdminSettings, shippedSettings } from './rules.ts';

export interface StatusPanel {
  title: string;
  rows: { label: string; value: string }[];
  note?: string;
}

export interface GitHubOptions {
  /** The folder in which the bare repository is made. */
  dir: string;
  /** `owner/name` */
  repository: string;
  /** A login that ends in `[bot]` is shown as a bot. */
  users: Record<string, Permission>;
  /** The members of each team in the owner's organisation, by slug. */
  teams?: Record<string, string[]>;
  /** The app's check that must pass before a merge into the default branch. */
  requiredCheck?: string;
  /** Shown, and kept fresh, beside the pull requests. */
  statusPanel?: () => Promise<StatusPanel>;
}

export type PushListener = (ref: string, sha: string) => void;

/** All that the stand-in knows. */
export interface Hub extends GitHubOptions {
  api: string;
  web: string;
  name: string;
  repositoryId: number;
  git: BareRepository;
  accounts: Accounts;
  admin: AdminSettings;
  app: { id: number; slug: string; installationId: number; keys: KeyPair; webhookSecret: string };
  oidc: { issuer: string; keys: KeyPair };
  /** Held by whatever moves a ref or depends on one standing still. Not re-entrant. */
  exclusively: LimitFunction;
  announcedRefs: Map<string, string>;
  pulls: Pull[];
  issues: Issue[];
  comments: Comment[];
  reviews: Review[];
  checkRuns: CheckRun[];
  runs: Run[];
  requests: LoggedRequest[];
  pushListeners: PushListener[];
  deliveries: Deliveries;
  runner?: Runner;
  nextId: () => number;
}

const APP_ID = 4001;
const APP_SLUG = 'proviso';

export async function createHub(options: GitHubOptions, api: string, web: string): Promise<Hub> {
  const [, owner, name] = /^(\w[\w-]*)\/(\w[\w.-]*)$/.exec(options.repository) ?? [];
  if (!owner || !name) throw new Error(`The repository must be owner/name, not "${options.repository}".`);
  const [git, appKeys, oidcKeys] = await Promise.all([
    BareRepository.create(options.dir, options.repository),
    newRsaKeyPair(),
    newRsaKeyPair(),
  ]);
  const webhookSecret = randomBytes(20).toString('hex');
  // Real ids no longer fit in 32 bits, and a client that assumes so should find out here.
  let lastId = 5_000_000_000;
  return {
    ...options,
    api,
    web,
    name,
    repositoryId: 700_001,
    git,
    accounts: new Accounts(owner, APP_SLUG, options.users),
    admin: shippedSettings(APP_ID, options.requiredCheck),
    app: {
      id: APP_ID,
      slug: APP_SLUG,
      installationId: 9001,
      keys: appKeys,
      webhookSecret,
    },
    oidc: { issuer: `${web}/_services/token`, keys: oidcKeys },
    exclusively: pLimit(1),
    announcedRefs: new Map(),
    pulls: [],
    issues: [],
    comments: [],
    reviews: [],
    checkRuns: [],
    runs: [],
    requests: [],
    pushListeners: [],
    deliveries: new Deliveries(webhookSecret),
    nextId: () => ++lastId,
  };
}

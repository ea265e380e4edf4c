import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import { Accounts } from './accounts.ts';
import { Deliveries } from './deliveries.ts';
import { BareRepository } from './git/repository.ts';
import { type KeyPair, newRsaKeyPair } from './keys.ts';
import { type Lag, NO_LAG } from './lag.ts';
import { type Answers, DEFAULT_ANSWERS } from './open-questions.ts';
import type {
  Activity,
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
  /** `main`, unless it is given. */
  defaultBranch?: string | undefined;
  /** A login that ends in `[bot]` is shown as a bot. */
  users: Record<string, Permission>;
  /** The members of each team in the owner's organisation, by slug. */
  teams?: Record<string, string[]>;
  /** The app's check that must pass before a merge into the default branch. */
  requiredCheck?: string;
  /** Answers as Enterprise Server 3.19 does: under `/api/v3`, in the oldest version of the API. */
  isEnterprise?: boolean;
  /** Shown, and kept fresh, beside the pull requests. */
  statusPanel?: () => Promise<StatusPanel>;
}

export type PushListener = (ref: string, sha: string) => void;

/** All that the stand-in knows of one repository. */
export interface Hub extends Omit<GitHubOptions, 'isEnterprise'>, Platform {
  platform: Platform;
  /** Those that it had before it was renamed or transferred. */
  formerNames: string[];
  name: string;
  repositoryId: number;
  git: BareRepository;
  accounts: Accounts;
  admin: AdminSettings;
  /** Undefined where the app is not installed. */
  installationId: number | undefined;
  /** Held by whatever moves a ref or depends on one standing still. Not re-entrant. */
  exclusively: LimitFunction;
  announcedRefs: Map<string, string>;
  activities: Activity[];
  pulls: Pull[];
  issues: Issue[];
  comments: Comment[];
  reviews: Review[];
  checkRuns: CheckRun[];
  runs: Run[];
  pushListeners: PushListener[];
  runner?: Runner;
  gitFault?: (() => Response | undefined) | undefined;
}

export const ENTERPRISE_API = '/api/v3';
const APP_ID = 4001;
const APP_SLUG = 'proviso';

/** What all repositories have in common. */
export interface Platform {
  all: Hub[];
  api: string;
  web: string;
  isEnterprise: boolean;
  app: { id: number; slug: string; keys: KeyPair; webhookSecret: string };
  oidc: { issuer: string; keys: KeyPair };
  lag: Lag;
  answers: Answers;
  requests: LoggedRequest[];
  deliveries: Deliveries;
  nextId: () => number;
}

export async function createPlatform(api: string, web: string, isEnterprise: boolean): Promise<Platform> {
  const [appKeys, oidcKeys] = await Promise.all([newRsaKeyPair(), newRsaKeyPair()]);
  const webhookSecret = randomBytes(20).toString('hex');
  // Real ids no longer fit in 32 bits, and a client that assumes so should find out here.
  let lastId = 5_000_000_000;
  return {
    all: [],
    api: isEnterprise ? api + ENTERPRISE_API : api,
    web,
    isEnterprise,
    app: { id: APP_ID, slug: APP_SLUG, keys: appKeys, webhookSecret },
    oidc: { issuer: `${web}/_services/token`, keys: oidcKeys },
    lag: { ...NO_LAG },
    answers: { ...DEFAULT_ANSWERS },
    requests: [],
    deliveries: new Deliveries(webhookSecret),
    nextId: () => ++lastId,
  };
}

/** A new repository, with the app installed on it. */
export async function createHub(options: GitHubOptions, platform: Platform): Promise<Hub> {
  const { owner, name } = partsOf(options.repository);
  const repositoryId = 700_001 + 1000 * platform.all.length;
  const hub: Hub = {
    ...options,
    ...platform,
    platform,
    name,
    formerNames: [],
    repositoryId,
    installationId: installationOf(platform, owner),
    git: await BareRepository.create(
      join(options.dir, `${repositoryId}`),
      options.repository,
      options.defaultBranch,
    ),
    accounts: new Accounts(owner, APP_SLUG, options.users),
    admin: shippedSettings(APP_ID, options.requiredCheck, platform.isEnterprise),
    exclusively: pLimit(1),
    announcedRefs: new Map(),
    activities: [],
    pulls: [],
    issues: [],
    comments: [],
    reviews: [],
    checkRuns: [],
    runs: [],
    pushListeners: [],
  };
  platform.all.push(hub);
  return hub;
}

/** Under another owner this is a transfer, to that owner's installation. */
export function renameHub(hub: Hub, repository: string): void {
  const { owner, name } = partsOf(repository);
  if (owner !== hub.accounts.owner.login) {
    uninstall(hub);
    hub.installationId = installationOf(hub, owner);
    hub.accounts.owner.login = owner;
  }
  hub.formerNames.push(hub.repository);
  Object.assign(hub, { repository, name });
}

export function uninstall(hub: Hub): void {
  hub.installationId = undefined;
  hub.accounts.revokeTokensOf(hub.accounts.bot);
}

/** Each owner has one. */
export function installationOf({ all, nextId }: Platform, owner: string): number {
  const sibling = all.find((hub) => hub.accounts.owner.login === owner && hub.installationId !== undefined);
  return sibling?.installationId ?? (all.length === 0 ? 9001 : nextId());
}

function partsOf(repository: string): { owner: string; name: string } {
  const [, owner, name] = /^(\w[\w-]*)\/(\w[\w.-]*)$/.exec(repository) ?? [];
  if (!owner || !name) throw new Error(`The repository must be owner/name, not "${repository}".`);
  return { owner, name };
}

import type { Logger } from 'pino';
import { type Access, clusterAccess, OFFLINE } from '../../cluster/access.ts';
import type { Mirror } from '../../git/mirror.ts';
import type { Mirrors } from '../../git/mirrors.ts';
import { RemoteRefusal } from '../../git/remote-refs.ts';
import type { Commit } from '../../git/repository.ts';
import type { Budget } from '../../github/budget.ts';
import type { GitHub, Repo } from '../../github/github.ts';
import type { RunVerifier } from '../../github/oidc.ts';
import type { AuditEntry } from '../../model/audit.ts';
import { ProvisoError } from '../../model/errors.ts';
import type { JobSubject } from '../../model/job.ts';
import type { RecentChange } from '../../model/recent.ts';
import type { Settings } from '../../model/settings.ts';
import type { Metrics } from '../../process/metrics.ts';
import type { Store } from '../../store/store.ts';
import type { Counts } from './counts.ts';

const RECENT_MILLISECONDS = 24 * 3600 * 1000;

/** What the app's flows work with. */
export interface App {
  settings: Settings;
  log: Logger;
  metrics: Metrics;
  counts: Counts;
  store: Store;
  github: GitHub;
  budget: Budget;
  verifier: RunVerifier;
  mirrors: Mirrors;
}

/** A repository as it is on GitHub just now. */
export interface Clone {
  repo: Repo;
  mirror: Mirror;
  tip: Commit;
  origin: JobSubject['origin'];
}

export async function freshClone({ github, mirrors }: App, repo: Repo): Promise<Clone> {
  const mirror = await mirrors.open(repo.id, repo.remote);
  const head = await mirror.head().catch((error: unknown) => {
    if (error instanceof RemoteRefusal) github.forget(repo);
    throw error;
  });
  if (!head) throw new ProvisoError('unavailable', `${repo.fullName} has no default branch`, 60);
  if (head.branch !== undefined && head.branch !== repo.defaultBranch) {
    github.forget(repo);
    throw new ProvisoError('unavailable', `the default branch of ${repo.fullName} has just changed`, 1);
  }
  return {
    repo,
    mirror,
    tip: head.tip,
    origin: { urls: [repo.fullName], defaultBranches: [repo.defaultBranch] },
  };
}

/** The repository that a record belongs to, whatever it is called by now. */
export function repoOf(
  { github }: App,
  record: { repository: string; repositoryId: number },
): Promise<Repo | undefined> {
  return github.repoWithId(record.repositoryId, record.repository);
}

/** The app reads a cluster at most. Dry-runs need write verbs, and those belong to the CI job. */
export function accessOf({ settings }: App): Access {
  return settings.kubeconfig ? clusterAccess('live', settings.kubeconfig) : OFFLINE;
}

/** Each entry also goes to the JSON log, where its hash would show a later change to the store. */
export async function audit({ store, log, counts }: App, key: string, entry: AuditEntry): Promise<void> {
  const row = await store.audit.append(key, entry);
  if (!row) return;
  counts.audited(entry);
  log.info({ audit: { sequence: row.sequence, hash: row.hash, ...entry } }, 'audit');
}

export function recentIn({ store }: App, repositoryId: number): Promise<RecentChange[]> {
  return store.pullRequests.mergedSince(repositoryId, new Date(Date.now() - RECENT_MILLISECONDS));
}

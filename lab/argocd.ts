import { APPLICATIONS, isSyncedTo, type Application } from './argo/application.ts';
import { installArgoCd } from './argo/install.ts';
import { startArgoServices } from './argo/services.ts';
import type { LabCluster } from './cluster.ts';
import { assemble } from './process/parts.ts';
import { waitFor } from './wait.ts';

const REFRESH = 'argocd.argoproj.io/refresh';

export interface LabArgoCd {
  add: (application: Application) => Promise<unknown>;
  applications: () => Promise<Application[]>;
  /** Does what a Git host's webhook would: has Argo CD look at `commit`, the new tip, without polling. */
  refresh: (commit: string) => Promise<void>;
  /** Waits until every Application is synced to `commit`. Its pods may still be rolling out. */
  waitForSync: (commit: string) => Promise<void>;
  stop: () => Promise<void>;
}

/** Starts the real Argo CD against the lab's cluster and one repository, with its logs in `dir`. */
export function startArgoCd(dir: string, cluster: LabCluster, cloneUrl: string): Promise<LabArgoCd> {
  const { api } = cluster;
  const applications = async (): Promise<Application[]> =>
    (await api.get<{ items: Application[] }>(APPLICATIONS)).items;
  let tip: string | undefined;

  // A request made during a refresh is erased with it, so ask until the commit has been seen.
  async function refresh(commit: string): Promise<void> {
    tip = commit;
    await waitFor(`Argo CD to see ${commit}`, async () => {
      const behind = (await applications()).filter(({ status }) => status?.sync?.revision !== commit);
      if (tip !== commit) return true;
      for (const { metadata } of behind.filter((each) => !each.metadata.annotations?.[REFRESH])) {
        await api.patch(`${APPLICATIONS}/${metadata.name}`, {
          metadata: { annotations: { [REFRESH]: 'normal' } },
        });
      }
      return behind.length === 0;
    });
  }

  async function waitForSync(commit: string): Promise<void> {
    let behind: Application[] = [];
    await waitFor(`Argo CD to sync ${commit}`, async () => {
      behind = (await applications()).filter((application) => !isSyncedTo(application, commit));
      return behind.length === 0;
    }).catch((cause: unknown) => {
      throw new Error(`Argo CD did not sync ${commit}: ${behind.map(complaint).join('; ')}`, { cause });
    });
  }

  return assemble(async (own) => {
    await installArgoCd(api, cloneUrl);
    await startArgoServices(own, dir, cluster.kubeconfigs.admin);
    // Ends a refresh that is still waiting.
    own({ stop: async () => void (tip = undefined) });
    return {
      add: (application: Application) => api.create(APPLICATIONS, application),
      applications,
      refresh,
      waitForSync,
    };
  });
}

function complaint({ metadata, status }: Application): string {
  const reason = status?.conditions?.[0]?.message ?? status?.operationState?.message ?? 'no reason given';
  return `${metadata.name} is ${status?.sync?.status ?? 'unseen'} (${reason})`;
}

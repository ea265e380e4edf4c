import { existsSync } from 'node:fs';
import { mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readPlan } from '../../footprint/terraform/plan.ts';
import { unplanned } from '../../footprint/workspaces.ts';
import type { Commit } from '../../git/repository.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { isObject } from '../../util/json.ts';
import { noPlan, type Workspace, type WorkspaceFact } from '../../model/terraform.ts';
import { cacheFolder } from '../../process/cache.ts';
import { digestOfChanges } from '../../terraform/digest.ts';
import {
  infracostOf,
  init,
  plan,
  type WorkspaceRun,
  stateInFolder,
  TerraformFailure,
} from '../../terraform/terraform.ts';
import type { Base } from '../base.ts';

export interface PlanOptions {
  /** Keys the digests. Where it is given, a workspace that Proviso applies must be fit for that. */
  key?: string | undefined;
  /** The user's work tree, where a state file may lie that Git does not have. */
  workTree?: string | undefined;
  /** Resources or modules to keep the plan to. */
  targets?: readonly string[];
}

const SIDE_BY_SIDE = 4;
const SHORTEST_KEY = 32;

/** The plans of these workspaces for the merge of `head`. No plan file outlives the call. */
export async function planChange(
  base: Base,
  head: Commit,
  names: readonly string[],
  options: PlanOptions,
): Promise<WorkspaceFact[]> {
  if (names.length === 0) return [];
  const dir = await mkdtemp(join(tmpdir(), 'proviso-plan-'));
  try {
    const { tree } = await base.repository.merged(base.commit, head);
    return await planSites(base, await sitesIn(dir, base, tree, names), options);
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

export async function sitesIn(
  dir: string,
  { repository, layout }: Base,
  tree: string,
  names: readonly string[],
): Promise<WorkspaceRun[]> {
  const root = join(dir, 'tree');
  await repository.checkOut(tree, root);
  const pluginCache = cacheFolder('terraform-plugins');
  return layout.config.workspaces
    .filter(({ name }) => names.includes(name))
    .map((workspace, index) => ({ workspace, root, scratch: join(dir, `workspace-${index}`), pluginCache }));
}

export async function planSites(
  base: Base,
  sites: readonly WorkspaceRun[],
  options: PlanOptions,
): Promise<WorkspaceFact[]> {
  const facts = new Map<WorkspaceRun, WorkspaceFact>();
  // The plugin cache is not safe for two writers, nor for one while a provider in it runs.
  for (const site of sites) {
    const failure = await attempt(prepare(site, options));
    if (failure) facts.set(site, failed(site.workspace, failure));
  }
  const waiting = sites.filter((site) => !facts.has(site)).values();
  await Promise.all(
    Array.from({ length: SIDE_BY_SIDE }, async () => {
      for (const site of waiting) {
        const fact = await attempt(planSite(base, site, options));
        facts.set(site, fact instanceof ProvisoError ? failed(site.workspace, fact) : fact);
      }
    }),
  );
  return sites.flatMap((site) => facts.get(site) ?? []);
}

async function prepare(site: WorkspaceRun, { key, workTree }: PlanOptions): Promise<void> {
  const { path, appliedBy } = site.workspace;
  const willApply = appliedBy === 'proviso' && key !== undefined;
  if (willApply && key.length < SHORTEST_KEY)
    throw new TerraformFailure(
      `Proviso applies it, which takes the CI secret \`PROVISO_PLAN_KEY\`, of ${SHORTEST_KEY} characters or more`,
    );
  await init(site);
  const state = await stateInFolder(site);
  if (state === undefined) return;
  if (willApply)
    throw new TerraformFailure(
      'it keeps its state in its folder, which an apply in CI would lose: give it a backend',
    );
  const [own, copy] = [workTree && join(workTree, path, state), join(site.root, path, state)];
  if (own && existsSync(own) && !existsSync(copy))
    await symlink(own, copy).catch(() =>
      Promise.reject(
        new TerraformFailure(`its state is at \`${state}\`, in a folder that Git does not have`),
      ),
    );
}

async function planSite(
  { layout }: Base,
  site: WorkspaceRun,
  { key, targets, workTree }: PlanOptions,
): Promise<WorkspaceFact> {
  const { workspace } = site;
  const plannedAt = new Date().toISOString();
  const json = await plan(site, targets);
  const infracost = workspace.infracost ? await infracostOf(site, json) : undefined;
  const isInCi = key !== undefined || (targets !== undefined && workTree === undefined);
  const state = isInCi ? await stateInFolder(site) : undefined;
  return {
    ...unplanned(workspace),
    // A plan that was asked to keep to some targets is whole as far as they go.
    ...readPlan(targets?.length && isObject(json) ? { ...json, complete: true } : json, {
      environment: workspace.environment ?? null,
      settings: layout.config.terraform,
      infracost,
      lacksState: state !== undefined && !existsSync(join(site.root, workspace.path, state)),
    }),
    digest: key && workspace.appliedBy === 'proviso' ? digestOfChanges(json, key) : null,
    plannedAt,
  };
}

function failed(workspace: Workspace, error: ProvisoError): WorkspaceFact {
  const status = error instanceof TerraformFailure && error.isInCode ? 'rejected' : 'unavailable';
  return { ...unplanned(workspace), ...noPlan(status, error.message) };
}

import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ProvisoError } from '../../util/errors.ts';
import type { ApplySubject, PlanOffer } from '../../model/job.ts';
import { quoted } from '../../util/words.ts';
import { hashOfFile } from '../../terraform/digest.ts';
import { planFileOf, type WorkspaceCheckout } from '../../terraform/terraform.ts';
import type { Base } from '../base.ts';
import { planWorkspaces, checkOutWorkspaces } from './plan.ts';

interface SavedPlan {
  checkout: WorkspaceCheckout;
  addresses: string[];
}

// Actions empties RUNNER_TEMP after each job, even one that was cancelled.
const folder = (): string =>
  join(process.env.RUNNER_TEMP || tmpdir(), `proviso-plans-${process.getuid?.() ?? 0}`);
const recordPathOf = (planId: string): string => join(folder(), `${encodeURIComponent(planId)}.json`);

/** Plans the merge, and keeps the plan for `proviso apply` if `ask` gives it an id. */
export async function savePlan(
  merged: Base,
  { workspace }: ApplySubject,
  key: string,
  ask: (offer: PlanOffer) => Promise<string | undefined>,
): Promise<string | undefined> {
  await mkdir(folder(), { recursive: true, mode: 0o700 });
  const dir = await mkdtemp(join(folder(), 'plan-'));
  let planId: string | undefined;
  try {
    const checkouts = await checkOutWorkspaces(dir, merged, merged.commit.tree, [workspace]);
    const [[checkout], [plan]] = [checkouts, await planWorkspaces(merged, checkouts, { key })];
    if (!checkout || plan?.status !== 'passed')
      throw new ProvisoError(
        'unavailable',
        plan?.note ?? `the configuration lists no workspace ${quoted(workspace)}`,
      );
    planId = await ask({ plan, fileHash: await hashOfFile(planFileOf(checkout)) });
    if (planId !== undefined)
      await writeFile(
        recordPathOf(planId),
        JSON.stringify({
          checkout,
          addresses: plan.resources.map(({ address }) => address),
        } satisfies SavedPlan),
      );
    return planId;
  } finally {
    if (planId === undefined) await rm(dir, { recursive: true, force: true });
  }
}

/** What `savePlan` kept under this id, with the plan file's present hash. */
export async function savedPlan(planId: string): Promise<(SavedPlan & { fileHash: string }) | undefined> {
  try {
    const saved: SavedPlan = JSON.parse(await readFile(recordPathOf(planId), 'utf8'));
    return { ...saved, fileHash: await hashOfFile(planFileOf(saved.checkout)) };
  } catch {
    // The caller asks the app, which says whether the id is unknown, used or another run's.
    return undefined;
  }
}

export async function discardPlan(planId: string, { root }: WorkspaceCheckout): Promise<void> {
  await Promise.all(
    [recordPathOf(planId), dirname(root)].map((path) => rm(path, { recursive: true, force: true })),
  );
}

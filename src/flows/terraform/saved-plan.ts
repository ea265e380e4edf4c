import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ProvisoError } from '../../util/errors.ts';
import type { ApplySubject, PlanOffer } from '../../model/job.ts';
import { quoted } from '../../util/words.ts';
import { hashOfFile } from '../../terraform/digest.ts';
import { planFileOf, type WorkspaceRun } from '../../terraform/terraform.ts';
import type { Base } from '../base.ts';
import { planSites, sitesIn } from './plan.ts';

interface Note {
  site: WorkspaceRun;
  addresses: string[];
}

// Actions empties RUNNER_TEMP after each job, even one that was cancelled.
const folder = (): string =>
  join(process.env.RUNNER_TEMP || tmpdir(), `proviso-plans-${process.getuid?.() ?? 0}`);
const noteOf = (planId: string): string => join(folder(), `${encodeURIComponent(planId)}.json`);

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
    const sites = await sitesIn(dir, merged, merged.commit.tree, [workspace]);
    const [[site], [plan]] = [sites, await planSites(merged, sites, { key })];
    if (!site || plan?.status !== 'passed')
      throw new ProvisoError(
        'unavailable',
        plan?.note ?? `the configuration lists no workspace ${quoted(workspace)}`,
      );
    planId = await ask({ plan, fileHash: await hashOfFile(planFileOf(site)) });
    if (planId !== undefined)
      await writeFile(
        noteOf(planId),
        JSON.stringify({ site, addresses: plan.resources.map(({ address }) => address) } satisfies Note),
      );
    return planId;
  } finally {
    if (planId === undefined) await rm(dir, { recursive: true, force: true });
  }
}

export async function savedPlan(planId: string): Promise<(Note & { fileHash: string }) | undefined> {
  try {
    const note: Note = JSON.parse(await readFile(noteOf(planId), 'utf8'));
    return { ...note, fileHash: await hashOfFile(planFileOf(note.site)) };
  } catch {
    // The app says why: the id may be unknown, used or another run's.
    return undefined;
  }
}

export async function discardPlan(planId: string, { root }: WorkspaceRun): Promise<void> {
  await Promise.all(
    [noteOf(planId), dirname(root)].map((path) => rm(path, { recursive: true, force: true })),
  );
}

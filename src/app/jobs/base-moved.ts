import { type Base, layoutOf } from '../../flows/base.ts';
import { workspacesReached } from '../../flows/terraform/reach.ts';
import { CONFIG_PATH } from '../../model/config.ts';
import type { Facts } from '../../model/facts.ts';
import type { CheckSubject } from '../../model/job.ts';
import { reach } from '../../render/reach.ts';

/**
 * Whether the commits since a measurement change the configuration, or reach what it measured. Other commits leave it
 * valid, or a busy repository would never finish one.
 */
export async function baseMovedUnder(
  { subject, provisional }: { subject: CheckSubject; provisional: Facts },
  base: Base,
  configuredBy: string,
): Promise<boolean> {
  const configAt = async (sha: string): Promise<string | undefined> =>
    (await base.repository.objects.read(`${sha}:${CONFIG_PATH}`))?.oid;
  if (
    subject.configuredBy !== configuredBy &&
    (await configAt(subject.configuredBy)) !== (await configAt(configuredBy))
  )
    return true;
  if (subject.base === base.commit.sha) return false;
  const measuredBase = await base.repository.findCommit(subject.base);
  const isOtherBranch =
    subject.origin.defaultBranches.join() !== base.layout.renderContext.origin.defaultBranches.join();
  if (
    !measuredBase ||
    isOtherBranch ||
    (provisional.affectedPods === null && provisional.objects.length === 0)
  )
    return true;
  const { layout, changed } = await layoutOf(base, measuredBase.tree);
  const files = new Set(provisional.files);
  if (changed.some((path) => files.has(path))) return true;
  if (provisional.terraform.length > 0) {
    const { reached } = await workspacesReached(
      layout.snapshot,
      base.layout.snapshot,
      changed,
      layout.config.workspaces,
    );
    const { reached: own } = await workspacesReached(
      layout.snapshot,
      base.layout.snapshot,
      provisional.files,
      layout.config.workspaces,
    );
    const names = new Set([
      ...provisional.terraform.map(({ workspace }) => workspace),
      ...own.map(({ workspace }) => workspace.name),
    ]);
    if (reached.some(({ workspace }) => names.has(workspace.name))) return true;
  }
  const ours = new Set(
    [...provisional.targets, ...(await base.layout.reachedBy(files))].map(({ name }) => name),
  );
  return (await reach(layout, base.layout, changed)).some(({ either }) => ours.has(either.name));
}

import type { Access } from '../../cluster/access.ts';
import { typeOf } from '../../cluster/kinds.ts';
import { refOf } from '../../kube/object.ts';
import type { Target } from '../../model/target.ts';
import { isSyncedByAnyCommit } from '../../sync/argocd-status.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { distinct, listed, quoted } from '../../util/words.ts';
import { type Base, clusterAmbiguity } from '../base.ts';

/**
 * Argo CD takes any new commit as a reason to sync an application that has drifted, even one whose files the commit
 * leaves alone. Those are named and not measured, so that the cost follows the change. The result completes "Not checked: …".
 */
export async function otherSyncs(
  { layout, commit }: Base,
  measured: Target[],
  access: Access,
): Promise<string[]> {
  if (access.basis === 'git') return [];
  const targets = await layout.targets();
  const ids = new Set(measured.map(({ id }) => id));
  const others = targets.filter(({ id, controller }) => controller?.kind === 'Application' && !ids.has(id));
  const found = [...Map.groupBy(others, ({ context }) => context)].map(async ([context, near]) => {
    const isClear = near.some((target) => !clusterAmbiguity(target, targets));
    // Discovery has read this list already.
    const all = isClear
      ? await attempt(access.open(context).then((one) => one.list(typeOf('Application'), null)))
      : [];
    const names = new Set(near.map(({ controller }) => controller?.name));
    return (all instanceof ProvisoError ? [] : all)
      .filter(
        (application) => names.has(refOf(application).name) && isSyncedByAnyCommit(application, commit.sha),
      )
      .map((application) => quoted(refOf(application).name));
  });
  const names = distinct((await Promise.all(found)).flat());
  return names.length > 0
    ? [`what Argo CD resets in ${listed(names, 3)}, where it finds drift and so syncs at any new commit`]
    : [];
}

import type { WorkspaceChange } from '../../intent/action.ts';
import { Refusal } from '../../model/verdict.ts';
import { listed, nearest, quoted } from '../../util/words.ts';
import type { Layout } from '../../render/layout.ts';
import { objectionTo } from '../propose/edit-proof.ts';
import { setAttribute, setVars } from './edit.ts';

export async function withWorkspaceChange(
  layout: Layout,
  name: string,
  change: WorkspaceChange,
): Promise<Layout> {
  const { workspaces } = layout.config;
  const workspace = workspaces.find((one) => one.name === name);
  if (!workspace) {
    const known = nearest(
      name,
      workspaces.map((one) => one.name),
      3,
    ).map(quoted);
    throw new Refusal(
      'facts-unavailable',
      `The configuration lists no workspace ${quoted(name)}.`,
      known.length > 0 ? `Did you mean ${listed(known, 3, 'or')}?` : 'List it under `workspaces`.',
    );
  }
  const next = layout.at(
    await ('vars' in change
      ? setVars(layout.snapshot, workspace, change.vars)
      : setAttribute(layout.snapshot, workspace, change.address, change.attribute, change.value)),
  );
  const objection = await objectionTo(layout, next, 'The value');
  if (objection) throw objection;
  return next;
}

import { noPlan, type Plan, type ResourceFact, type TerraformSettings } from '../../model/terraform.ts';
import { asPlan, changesIn, isDestroy, statusOf } from './document.ts';

export interface PlanOptions {
  environment: string | null;
  settings: TerraformSettings;
  infracost?: unknown;
}

/** The facts of what `terraform show -json` prints for a saved plan. */
export function readPlan(json: unknown, _options: PlanOptions): Plan {
  const plan = asPlan(json);
  const changes = changesIn(plan, 'resource_changes');
  const resources = changes.flatMap(({ address, type, action }): ResourceFact[] =>
    action === 'none' ? [] : [{ address, type, action, level: 'L3' }],
  );
  const doing = (...actions: string[]): string[] =>
    resources.filter(({ action }) => actions.includes(action)).map(({ address }) => address);
  return {
    ...noPlan('not-run'),
    add: changes.filter(({ creates }) => creates).length,
    change: doing('update').length,
    destroy: changes.filter(isDestroy).length,
    destroys: doing('delete', 'replace'),
    replaces: doing('replace'),
    forgets: doing('forget'),
    resources,
    level: resources.length > 0 ? 'L3' : 'L1',
    undo: changes.some(isDestroy) ? 'irreversible' : 'reversible',
    ...statusOf(plan, doing('unknown')),
  };
}

import { terraformDiff, terraformLead, terraformRows } from '../../src/card/terraform.ts';
import { readPlan } from '../../src/footprint/terraform/plan.ts';
import {
  type Plan,
  planSchema,
  terraformSettingsSchema,
  type WorkspaceFact,
} from '../../src/model/terraform.ts';

/** An entry of `resource_changes`. `change` adds to its change, and `entry` to the entry itself. */
export function changed(
  address: string,
  actions: string,
  before: any = null,
  after: any = null,
  change = {},
  entry = {},
) {
  const type = address
    .replace(/\[.*?\](?=\.|$)/g, '')
    .split('.')
    .at(-2);
  return {
    address,
    mode: 'managed',
    type,
    change: { actions: actions.split(' '), before, after, ...change },
    ...entry,
  };
}

export const created = (address, after = {}, change = {}) => changed(address, 'create', null, after, change);
export const updated = (address, before, after, change = {}) =>
  changed(address, 'update', before, after, change);
export const deleted = (address, before = {}) => changed(address, 'delete', before);

export function planOf(
  changes: any,
  { environment = null, settings = {}, infracost, ...rest }: any = {},
): Plan {
  const json = { format_version: '1.2', resource_changes: [changes].flat(), ...rest };
  const options = { environment, settings: terraformSettingsSchema.parse(settings), infracost };
  return planSchema.parse(readPlan(json, options));
}

export function factOf(plan: Plan, own: Partial<WorkspaceFact> = {}): WorkspaceFact {
  const workspace = { workspace: 'network', environment: null, runsCode: [], digest: null, plannedAt: null };
  return { ...workspace, appliedBy: 'other', ...plan, ...own };
}

export function rowsOf(...facts: WorkspaceFact[]): Record<string, string[]> {
  return Object.fromEntries(terraformRows(facts).map(({ label, lines }) => [label, lines]));
}

/** All that leaves the job. */
export function everythingOf(plan: Plan): string {
  const facts = [factOf(plan)];
  return JSON.stringify([plan, terraformLead(facts), terraformRows(facts), terraformDiff(facts)]);
}

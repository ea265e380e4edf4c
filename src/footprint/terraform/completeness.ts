import { type Json, type JsonObject, listAt, stringAt, valueAt } from '../../util/json.ts';
import { type Change, withoutKeys } from './document.ts';
import { membersOf, resourcesIn } from './values.ts';

/** Addresses, without instance keys, of what a plan does not mention. A whole plan lists unchanged resources too. */
export interface Omissions {
  /** These prove that the plan was made with `-target` or `-exclude`. */
  skipped: string[];
  /** These were skipped, unless OpenTofu's `enabled` switches them off, which the JSON does not show. */
  skippedOrDisabled: string[];
  /** These were skipped, unless their `count` or `for_each` gives no instance. */
  skippedOrEmpty: string[];
}

/** OpenTofu, and Terraform before 1.8, do not say whether a plan is complete, so it is told from what is missing. */
export function omissionsOf(plan: JsonObject, changes: readonly Change[]): Omissions {
  // In format 0.x, the state's addresses lack their modules and instance keys.
  if (plan.complete !== undefined || plan.errored || stringAt(plan, 'format_version')?.startsWith('0.'))
    return { skipped: [], skippedOrDisabled: [], skippedOrEmpty: [] };
  const instances = new Set(changes.flatMap(({ address, movedFrom }) => [address, movedFrom ?? address]));
  const resources = new Set([...instances].map(withoutKeys));
  const inState = resourcesIn(valueAt(plan, 'prior_state', 'values', 'root_module'))
    .filter(isManaged)
    .map((resource) => stringAt(resource, 'address') ?? '')
    .filter((address) => !instances.has(address));
  // A plan made with `-destroy` mentions only what is in the state.
  const isDestroyPlan =
    inState.length === 0 &&
    changes.length > 0 &&
    changes.every(({ action }) => action === 'delete') &&
    changes.every(({ reason }) => reason === undefined);
  const configured = isDestroyPlan
    ? []
    : configuredIn(valueAt(plan, 'configuration', 'root_module')).filter(
        ({ address }) => !resources.has(address),
      );
  const [single = [], repeated = []] = [false, true].map((wanted) =>
    configured.filter(({ isRepeated }) => isRepeated === wanted).map(({ address }) => address),
  );
  const hasEnabled = Number(stringAt(plan, 'terraform_version')?.split('.')[1]) >= 11;
  return {
    skipped: [...new Set([...inState.map(withoutKeys), ...(hasEnabled ? [] : single)])],
    skippedOrDisabled: hasEnabled ? single : [],
    skippedOrEmpty: repeated,
  };
}

function isManaged(resource: Json): boolean {
  return stringAt(resource, 'mode') === 'managed';
}

/** The managed resources of a module and of those that it calls. */
export function configuredIn(
  module: Json | undefined,
  prefix = '',
  isInRepeated = false,
): { address: string; isRepeated: boolean; hasProvisioner: boolean }[] {
  const repeats = (block: Json | undefined): boolean =>
    isInRepeated ||
    ['count_expression', 'for_each_expression'].some((key) => valueAt(block, key) !== undefined);
  return [
    ...listAt(module, 'resources')
      .filter(isManaged)
      .map((resource) => ({
        address: `${prefix}${stringAt(resource, 'address')}`,
        isRepeated: repeats(resource),
        hasProvisioner: listAt(resource, 'provisioners').length > 0,
      })),
    ...membersOf(module, 'module_calls').flatMap(([name, call]) =>
      configuredIn(valueAt(call, 'module'), `${prefix}module.${name}.`, repeats(call)),
    ),
  ];
}

import { ProvisoError } from '../../util/errors.ts';
import { checkDepth } from '../../util/json-depth.ts';
import { isObject, type Json, type JsonObject, listAt, objectAt, stringAt } from '../../util/json.ts';
import type { Plan, ResourceFact } from '../../model/terraform.ts';
import { count, listed, quoted } from '../../util/words.ts';

/** One entry of `resource_changes` or `resource_drift`. It holds raw values, so it never leaves this folder. */
export interface Change {
  address: string;
  type: string;
  action: ResourceFact['action'] | 'none';
  isData: boolean;
  creates: boolean;
  createsFirst: boolean;
  imports: boolean;
  movedFrom: string | undefined;
  deposed: string | undefined;
  reason: string | undefined;
  before: Json | undefined;
  after: Json | undefined;
  /** Masks in the shape of the values, where `true` covers all below it. */
  unknown: Json | undefined;
  beforeSensitive: Json | undefined;
  afterSensitive: Json | undefined;
  replacePaths: Json[];
}

const ACTIONS = new Map<string, Change['action']>([
  ['no-op', 'none'],
  ['read', 'none'],
  ['create', 'create'],
  ['update', 'update'],
  ['delete', 'delete'],
  ['delete create', 'replace'],
  ['create delete', 'replace'],
  ['forget', 'forget'],
  ['create forget', 'forget'],
  ['forget create', 'forget'],
]);

export function asPlan(json: unknown): JsonObject {
  const refuse = (cause: string): ProvisoError =>
    new ProvisoError(
      'bad-usage',
      `This is not a Terraform plan: ${cause}. Save one with \`terraform plan -out=FILE\`, and pass what \`terraform show -json FILE\` prints.`,
    );
  const first: unknown = Array.isArray(json) ? json[0] : json;
  if (isObject(first) && '@level' in first) throw refuse('it is the log of a command run with `-json`');
  if (!isObject(json)) throw refuse('it is not a JSON object');
  checkDepth(json);
  const version = stringAt(json, 'format_version');
  if (version !== undefined && !/^[01]\.\d+$/.test(version)) {
    const named = /^[\d.]{1,10}$/.test(version) ? ` ${version},` : '';
    throw refuse(`its \`format_version\` is${named} not 0.x or 1.x as Proviso reads them`);
  }
  if (!['planned_values', 'resource_changes', 'output_changes', 'errored'].some((key) => key in json)) {
    const isState = 'values' in json || 'lineage' in json || (version && Object.keys(json).length === 1);
    throw refuse(isState ? 'it is a state' : 'it has neither `planned_values` nor `resource_changes`');
  }
  if (version === undefined) throw refuse('it has no `format_version`');
  return json;
}

/** An entry that cannot be read has the action `unknown`. */
export function changesIn(plan: JsonObject, key: 'resource_changes' | 'resource_drift'): Change[] {
  return listAt(plan, key).map((entry, index) => {
    const change = objectAt(entry, 'change');
    const address = stringAt(entry, 'address');
    const type = stringAt(entry, 'type');
    const steps = listAt(change, 'actions').map((step) => (typeof step === 'string' ? step : '?'));
    // OpenTofu 1.11 lists the ephemeral resources that it opens, which is a read.
    const isOpened = stringAt(entry, 'mode') === 'ephemeral' && steps.join() === 'open';
    const known = address && type ? ACTIONS.get(isOpened ? 'read' : steps.join(' ')) : undefined;
    const previous = stringAt(entry, 'previous_address');
    const movedFrom = previous && previous !== address ? previous : undefined;
    const imports = isObject(change?.importing);
    const idle = imports ? 'import' : movedFrom ? 'move' : 'none';
    // Terraform drops a data source from the state with a `delete` that it does not count.
    const isData = stringAt(entry, 'mode') === 'data';
    const action = known === undefined ? 'unknown' : isData ? 'none' : known === 'none' ? idle : known;
    const creates = action !== 'unknown' && action !== 'none' && steps.includes('create');
    return {
      address: address || `${key}[${index}]`,
      type: type ?? '',
      action,
      isData,
      creates,
      createsFirst: creates && (action === 'forget' || (action === 'replace' && steps[0] === 'create')),
      imports,
      movedFrom,
      deposed: stringAt(entry, 'deposed') || undefined,
      reason: stringAt(entry, 'action_reason'),
      before: change?.before,
      after: change?.after,
      unknown: change?.after_unknown,
      beforeSensitive: change?.before_sensitive,
      afterSensitive: change?.after_sensitive,
      replacePaths: listAt(change, 'replace_paths'),
    };
  });
}

export function isDestroy({ action }: Pick<Change, 'action'>): boolean {
  return action === 'delete' || action === 'replace';
}

/** `module.a["x"].aws_instance.b[0]` is `module.a.aws_instance.b` in the configuration. */
export function withoutKeys(address: string): string {
  return address.includes('[') ? address.replace(/\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g, '') : address;
}

/** A failed check's own message is left out, since it may quote any value. */
export function statusOf(
  plan: JsonObject,
  unknown: readonly string[],
  skipped: readonly string[],
): Pick<Plan, 'status' | 'note'> {
  const isFailed = (check: Json): boolean => /^(?:fail|error)$/.test(stringAt(check, 'status') ?? '');
  const failed = listAt(plan, 'checks')
    .filter((check) => isFailed(check) || listAt(check, 'instances').some(isFailed))
    .map((check) => quoted(withoutKeys(stringAt(check, 'address', 'to_display') ?? 'a check')));
  const deferred =
    listAt(plan, 'deferred_changes').length + listAt(plan, 'deferred_action_invocations').length;
  const isMalformed = !Array.isArray(plan.resource_changes ?? []) || !isObject(plan.output_changes ?? {});
  const faults = [
    ...(plan.errored ? ['planning ended with an error'] : []),
    ...(failed.length > 0 ? [`a condition of ${listed(failed, 3)} does not hold`] : []),
  ];
  const gaps = [
    ...(isMalformed ? ['its list of changes cannot be read'] : []),
    ...(deferred > 0 ? [`it defers ${count(deferred, 'change')} to a later plan`] : []),
    ...(plan.complete === false && deferred === 0 && !plan.errored
      ? ['it is incomplete, as after `-target`']
      : []),
    ...(skipped.length > 0
      ? [`it is incomplete, as after \`-target\`: it leaves out ${listed(skipped.map(quoted), 3)}`]
      : []),
    ...(unknown.length > 0 ? [`Proviso does not know its action on ${listed(unknown.map(quoted), 3)}`] : []),
  ];
  if (faults.length + gaps.length === 0) return { status: 'passed', note: null };
  return { status: faults.length > 0 ? 'rejected' : 'unavailable', note: [...faults, ...gaps].join('; ') };
}

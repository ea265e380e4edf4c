import { isProduction } from '../../model/facts.ts';
import type { Callout, ResourceClass } from '../../model/terraform.ts';
import type { Level } from '../../model/verdict.ts';
import type { Difference } from './attributes.ts';
import { type Change, isDestroy } from './document.ts';
import type { TypeInfo } from './types.ts';
import { membersOf } from './values.ts';

/** Each with its level, and the words between "it" and the resources that have it. */
export const ASPECTS = {
  move: ['L1', 'moves'],
  metadata: ['L1', 'changes tags or descriptions of'],
  import: ['L2', 'imports'],
  creation: ['L2', 'creates'],
  capacity: ['L2', 'changes the capacity of'],
  config: ['L2', 'changes the configuration of'],
  open: ['L3', 'lets the world reach'],
  wildcard: ['L3', 'makes a wildcard grant through'],
  privileged: ['L3', 'grants privileges on the node to'],
  unguarded: ['L3', 'removes a safeguard from'],
  network: ['L3', 'changes networking through'],
  access: ['L3', 'changes access through'],
  deletion: ['L3', 'destroys'],
  forget: ['L3', 'stops managing'],
  other: ['L3', 'makes a change that no rule classifies to'],
  data: ['L4', 'destroys data through'],
  key: ['L4', 'destroys keys or secrets through'],
  cluster: ['L4', 'destroys the cluster'],
  billing: ['L4', 'changes billing through'],
  database: ['L4', 'changes the production database'],
} as const satisfies Record<string, [Level, string]>;
export type Aspect = keyof typeof ASPECTS;

/** `update` is for an attribute that nothing below classifies. */
const BY_CLASS: Record<ResourceClass | 'unknown', Record<'create' | 'update' | 'destroy', Aspect>> = {
  billing: { create: 'billing', update: 'billing', destroy: 'billing' },
  database: { create: 'creation', update: 'other', destroy: 'data' },
  data: { create: 'creation', update: 'other', destroy: 'data' },
  key: { create: 'access', update: 'access', destroy: 'key' },
  cluster: { create: 'other', update: 'other', destroy: 'cluster' },
  access: { create: 'access', update: 'access', destroy: 'deletion' },
  network: { create: 'network', update: 'network', destroy: 'deletion' },
  capacity: { create: 'creation', update: 'config', destroy: 'deletion' },
  unknown: { create: 'other', update: 'other', destroy: 'deletion' },
};

/** Whole words of an attribute's name, between underscores. */
function words(list: string): RegExp {
  return new RegExp(`(?:^|_)(?:${list.trim().split(/\s+/).join('|')})(?:_|$)`);
}

const METADATA =
  /^(?:tags|tags_all|tag|(?:effective_|terraform_|user_|resource_)?labels|(?:effective_)?annotations|description|display_name|comment)$/;
/** What providers compute anew on any update. */
const BOOKKEEPING =
  /^(?:etag|(?:label_|tags_)?fingerprint|last_modified(?:_\w+)?|update_time|updated_at|last_updated(?:_\w+)?|generation|resource_version|latest_version)$/;
const ACCESS = words(`iam roles? acl identity service_account scopes rbac auth authentication authorization
  access_config access_polic(?:y|ies) ^policy$ key_name ssh kms encrypt(?:ed|ion)? password admin privileged
  security_context capabilities host_(?:path|pid|ipc) metadata_options`);
const NETWORK = words(`security_groups? subnets? subnetwork vpc vnet cidrs? network networking firewall
  public(?:ly)? ip ips ipv[46] ingress egress load_balancer target_group source_dest_check`);
const CAPACITY = words(`size count capacity replicas? iops throughput cpu memory sku tier nodes? shards? units
  (?:instance|machine|volume|disk|storage)_(?:types?|class) allocated_storage storage_(?:mb|gb) (?:auto)?scaling`);
/** Annotations configure the load balancer, cloud identity or admission of these. */
const STEERED = /^kubernetes_(?:service|ingress|gateway|service_account|default_service_account|namespace)$/;

function isMetadata({ path }: Difference, { name, isFamiliar }: TypeInfo): boolean {
  const keys = path.filter((step) => typeof step === 'string');
  if (name.startsWith('kubernetes_')) {
    const [first, second = ''] = /^(?:manifest|object)$/.test(keys[0] ?? '') ? keys.slice(1) : keys;
    const isSteering = name.endsWith('_namespace')
      ? /pod-security|injection|istio|linkerd/.test(keys.at(-1) ?? '') || keys.at(-1) === second
      : second === 'annotations';
    const isAggregated = keys.at(-1)?.startsWith('rbac.') ?? false;
    return (
      first === 'metadata' && METADATA.test(second) && !isAggregated && !(STEERED.test(name) && isSteering)
    );
  }
  const [first = '', second = ''] = keys;
  // On Google Cloud, `tags` select firewall rules and IAM conditions.
  if (name.startsWith('google_') && first === 'tags') return false;
  return isFamiliar && METADATA.test(first === 'settings' ? second : first);
}

function aspectOf(difference: Difference, type: TypeInfo): Aspect {
  if (isMetadata(difference, type)) return type.class === 'billing' ? 'billing' : 'metadata';
  const keys = difference.path.filter((step) => typeof step === 'string');
  const has = (pattern: RegExp): boolean => keys.some((key) => pattern.test(key));
  if (keys[0] === 'billing_account') return 'billing';
  const { update } = BY_CLASS[type.class ?? 'unknown'];
  if (type.class === undefined || (update !== 'other' && update !== 'config')) return update;
  if (has(ACCESS)) return 'access';
  if (has(NETWORK) || (type.name.startsWith('google_') && keys.includes('tags'))) return 'network';
  return has(CAPACITY) || keys.at(-1) === 'storage' ? 'capacity' : update;
}

/** A plan that was made elsewhere has no environment, but its resources' tags may say. */
function isTaggedProduction({ before, after }: Change): boolean {
  return [before, after].some((value) =>
    ['tags', 'tags_all', 'labels', 'effective_labels']
      .flatMap((key) => membersOf(value, key))
      .some(
        ([key, tag]) =>
          /^(?:env|environment|stage)$/i.test(key) && typeof tag === 'string' && isProduction(tag),
      ),
  );
}

export function aspectsOf(
  change: Change,
  type: TypeInfo,
  differences: readonly Difference[],
  callouts: readonly Pick<Callout, 'kind'>[],
  environment: string | null,
): Aspect[] {
  const { action } = change;
  if (action === 'move' || action === 'import') return [action];
  if (action === 'unknown' || action === 'none') return ['other'];
  const byClass = BY_CLASS[type.class ?? 'unknown'];
  const found = new Set<Aspect>(callouts.map(({ kind }) => (kind === 'unseen' ? 'other' : kind)));
  if (change.imports) found.add('import');
  if (action === 'forget') found.add('forget');
  if (isDestroy(change)) found.add(byClass.destroy);
  else if (change.creates) found.add(byClass.create);
  if (action === 'update') {
    const real = differences.filter(
      ({ path, isUnknown }) => !isUnknown || !BOOKKEEPING.test(String(path.at(-1))),
    );
    for (const difference of real) {
      const aspect = aspectOf(difference, type);
      found.add(aspect);
      // The size of a gateway is networking, and has a price too.
      if (aspect === 'network' && CAPACITY.test(String(difference.path[0]))) found.add('capacity');
    }
    // An update that shows no difference, as with a write-only value, is not thereby harmless.
    if (real.length === 0) found.add(byClass.update);
  }
  const isDatabase = type.class === 'database' || type.isDatabasePart;
  if (isDatabase && (isProduction(environment) || isTaggedProduction(change))) found.add('database');
  return [...found];
}

export function levelOf(aspects: readonly Aspect[]): Level {
  return aspects.reduce<Level>(
    (highest, one) => (ASPECTS[one][0] > highest ? ASPECTS[one][0] : highest),
    'L1',
  );
}

const CONTENTS: Partial<Record<ResourceClass, string>> = {
  database: 'the data in',
  data: 'the data in',
  key: 'the key or secret in',
  cluster: 'what runs and is stored in',
};
const DISK_SIZE = /^(?:allocated_storage|size|disk_size|disk_size_gb|storage_mb)$/;
const VERSION = /^(?:engine_version|database_version|kubernetes_version|min_master_version|version)$/;

/** What a revert does not bring back, as the words before the resource's address. */
export function lossOf(
  change: Change,
  type: TypeInfo,
  differences: readonly Difference[],
): string | undefined {
  if (change.creates && type.isCommitment) return 'the money committed to';
  if (isDestroy(change))
    return type.class ? (CONTENTS[type.class] ?? type.holds) : 'whatever is held by the unclassified';
  if (change.action !== 'update') return undefined;
  const named = (pattern: RegExp): Difference[] =>
    differences.filter(({ path }) => pattern.test(String(path.at(-1))) && !METADATA.test(String(path[0])));
  const grows = named(DISK_SIZE).some(({ from, to }) => typeof from === 'number' && Number(to) > from);
  if (grows && (type.class === 'data' || type.class === 'database')) return 'the smaller size of';
  const isUpgraded = named(VERSION).some(({ path, from, to }) => path.length === 1 && from && to);
  return isUpgraded && (type.class === 'database' || type.class === 'cluster')
    ? 'the earlier version of'
    : undefined;
}

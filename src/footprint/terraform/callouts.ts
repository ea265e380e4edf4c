import type { Json } from '../../util/json.ts';
import type { Callout } from '../../model/terraform.ts';
import type { Difference } from './attributes.ts';
import type { Change } from './document.ts';
import { type Exposure, when } from './exposure.ts';
import { GRANTS } from './grants.ts';
import { OPEN_PORTS } from './open-ports.ts';
import type { Secrets } from './secrets.ts';
import type { TypeInfo } from './types.ts';
import { isMarked } from './values.ts';

export const PROVISIONED = 'has a provisioner, and a plan does not show its effect';

const FINDERS = [...OPEN_PORTS, ...GRANTS];

/** Each safeguard has its attribute, the value that turns it off, and its name on the card. */
const GUARDS: [RegExp, Json, string][] = [
  [
    /^(?:(?:enable_)?deletion_protection|disable_api_termination|(?:deletion|purge)_protection_enabled)$/,
    false,
    'deletion protection',
  ],
  [/^force_(?:destroy|delete)$/, true, 'deletion protection'],
  [/^skip_final_snapshot$/, true, 'final snapshot'],
  [/^backup_retention_period$/, 0, 'backups'],
  [
    /^(?:block_public_(?:acls|policy)|ignore_public_acls|restrict_public_buckets)$/,
    false,
    'block on public access',
  ],
];

/** If one of these attributes is known only after apply, it could hide an open port or a wide grant. */
const DECISIVE: [RegExp, string[], string][] = [
  [/^aws_.*_policy$/, ['policy'], 'a policy'],
  [/^aws_iam_role$/, ['assume_role_policy'], 'a trust policy'],
  [/^google_.*_iam_policy$/, ['policy_data'], 'a policy'],
  [
    /^aws_(?:security_group|vpc_security_group_ingress)_rule$/,
    ['cidr_blocks', 'cidr_ipv4'],
    'a source range',
  ],
  [/^google_compute_firewall$/, ['source_ranges'], 'a source range'],
  [/^azurerm_network_security_rule$/, ['source_address_prefix', 'source_address_prefixes'], 'a source range'],
];

/** The call-outs for one change. An update is called out only for what it adds. */
export function calloutsOf(
  change: Change,
  { name }: TypeInfo,
  differences: readonly Difference[],
  secrets: Secrets,
): Omit<Callout, 'address'>[] {
  const { action, before, after, unknown } = change;
  if (action === 'delete')
    return when(name.endsWith('_public_access_block'), 'unguarded', 'no longer blocks public access');
  if (!change.creates && action !== 'update') return [];
  const exposuresOf = (value: Json | undefined): Exposure[] =>
    value ? FINDERS.flatMap(([types, find]) => (types.test(name) ? find(value) : [])) : [];
  // The last source tells one grant from another, unless it is a whole policy, which any edit changes.
  const identityOf = ({ text, detailed }: Exposure): string =>
    JSON.stringify([detailed?.text ?? text, name.startsWith('google_') && detailed?.sources.at(-1)]);
  const now = exposuresOf(after);
  const old = new Set(action === 'update' && now.length > 0 ? exposuresOf(before).map(identityOf) : []);
  const found = [
    ...now.filter((exposure) => !old.has(identityOf(exposure))),
    ...(action === 'create' ? [] : differences).flatMap(({ path, from, to, isSensitive }) =>
      GUARDS.flatMap(([key, off, guard]) =>
        when(
          to === off && typeof from === typeof off && !isSensitive && key.test(String(path.at(-1))),
          'unguarded',
          `loses its ${guard}`,
        ),
      ),
    ),
    ...DECISIVE.flatMap(([types, keys, what]) =>
      when(
        types.test(name) && keys.some((key) => isMarked(unknown, key)),
        'unseen',
        `has ${what} that is known only after apply`,
      ),
    ),
  ];
  const said = found.map(({ kind, text, detailed }) => ({
    kind,
    text: detailed && !detailed.sources.some((source) => secrets.hides(source)) ? detailed.text : text,
  }));
  return [...new Map(said.map((callout) => [callout.text, callout])).values()];
}

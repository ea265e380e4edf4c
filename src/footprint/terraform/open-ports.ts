import { type Json, valueAt } from '../../util/json.ts';
import { listed } from '../../util/words.ts';
import { type Exposure, OPEN, when } from './exposure.ts';
import { allAt, textsAt } from './values.ts';

/** Two halves of the Internet are as open as `/0`. No private range is this wide. */
function isWorld(range: string): boolean {
  return /^(?:\*|internet|any|0\.0\.0\.0|[\d.]+\/[0-7]|[\da-f:]*:[\da-f:]*\/[0-3])$/i.test(range);
}

function hasWorld(rule: Json | undefined, ...paths: string[]): boolean {
  return paths.some((path) => textsAt(rule, ...path.split('.')).some(isWorld));
}

function says(rule: Json | undefined, key: string, pattern: RegExp): boolean {
  return textsAt(rule, key).some((text) => pattern.test(text));
}

function openOn(ports: string[], sources: Json[] = ports): Exposure {
  const isAll = ports.length === 0 || ports.some((port) => /^(?:\*|[01]-65535)$/.test(port));
  if (!isAll && !ports.every((port) => /^\d{1,5}(?:-\d{1,5})?$/.test(port)))
    return { kind: 'open', text: OPEN };
  const noun = ports.length === 1 && !ports[0]?.includes('-') ? 'port' : 'ports';
  const where = isAll ? 'every port' : `${noun} ${listed(ports, 20)}`;
  return { kind: 'open', text: OPEN, detailed: { text: `${OPEN} on ${where}`, sources } };
}

function awsRule(rule: Json): Exposure[] {
  if (
    !hasWorld(
      rule,
      'cidr_blocks',
      'ipv6_cidr_blocks',
      'cidr_ipv4',
      'cidr_ipv6',
      'cidr_block',
      'ipv6_cidr_block',
    )
  )
    return [];
  if (says(rule, 'rule_action', /deny/i) || says(rule, 'action', /deny/i)) return [];
  const protocol = [...textsAt(rule, 'protocol'), ...textsAt(rule, 'ip_protocol')].join();
  if (/^(?:-1|all)$/.test(protocol)) return [openOn([])];
  if (/^(?:icmp|icmpv6|1|58)$/.test(protocol)) return when(true, 'open', `${OPEN} for ICMP`);
  const ends = [...textsAt(rule, 'from_port'), ...textsAt(rule, 'to_port')];
  return ends.length === 2 ? [openOn([[...new Set(ends)].join('-')], ends)] : when(true, 'open', OPEN);
}

function azureRule(rule: Json): Exposure[] {
  const isOpen =
    says(rule, 'direction', /^inbound$/i) &&
    says(rule, 'access', /^allow$/i) &&
    hasWorld(rule, 'source_address_prefix', 'source_address_prefixes');
  const ports = [...textsAt(rule, 'destination_port_range'), ...textsAt(rule, 'destination_port_ranges')];
  return isOpen ? [openOn(ports.filter(Boolean))] : [];
}

function googleRules(rule: Json, ranges: string, allowed: Json[]): Exposure[] {
  if (says(rule, 'direction', /^egress$/i) || says(rule, 'disabled', /true/) || !hasWorld(rule, ranges))
    return [];
  return allowed.map((one) =>
    says(one, 'protocol', /^icmp$/)
      ? { kind: 'open', text: `${OPEN} for ICMP` }
      : openOn(textsAt(one, 'ports')),
  );
}

function loadBalancer(value: Json): Exposure[] {
  const service = valueAt(value, 'manifest') ?? value;
  const ranges = ['load_balancer_source_ranges', 'loadBalancerSourceRanges'].flatMap((key) =>
    textsAt(service, 'spec', key),
  );
  const isInternal = /internal":"true"|":"internal"/i.test(
    JSON.stringify(allAt(service, 'metadata', 'annotations')),
  );
  const isOpen =
    textsAt(service, 'spec', 'type').includes('LoadBalancer') &&
    !isInternal &&
    (ranges.length === 0 || ranges.some(isWorld));
  return when(isOpen, 'open', `${OPEN} through a load balancer`);
}

const byRanges =
  (...paths: string[]) =>
  (value: Json): Exposure[] =>
    when(hasWorld(value, ...paths), 'open', OPEN);

/** Only ingress is checked, since nearly every security group allows all egress. */
export const OPEN_PORTS: [RegExp, (value: Json) => Exposure[]][] = [
  [/^aws_(?:default_)?(?:security_group|network_acl)$/, (value) => allAt(value, 'ingress').flatMap(awsRule)],
  [/^aws_security_group_rule$/, (value) => (says(value, 'type', /^egress$/) ? [] : awsRule(value))],
  [/^aws_network_acl_rule$/, (value) => (says(value, 'egress', /true/) ? [] : awsRule(value))],
  [/^aws_vpc_security_group_ingress_rule$/, awsRule],
  [
    /^aws_eks_cluster$/,
    (value) =>
      allAt(value, 'vpc_config')
        .filter((config) => says(config, 'endpoint_public_access', /true/))
        .flatMap((config) => {
          const ranges = textsAt(config, 'public_access_cidrs');
          return when(ranges.length === 0 || ranges.some(isWorld), 'open', `${OPEN} at its API endpoint`);
        }),
  ],
  [
    /^aws_/,
    (value) => when(says(value, 'publicly_accessible', /true/), 'open', `${OPEN} at a public address`),
  ],
  [/^google_compute_firewall$/, (value) => googleRules(value, 'source_ranges', allAt(value, 'allow'))],
  [
    /^google_compute_.*firewall_policy_rule$/,
    (value) =>
      says(value, 'action', /^allow$/)
        ? googleRules(value, 'match.src_ip_ranges', allAt(value, 'match', 'layer4_configs'))
        : [],
  ],
  [/^google_sql_database_instance$/, byRanges('settings.ip_configuration.authorized_networks.value')],
  [/^google_container_cluster$/, byRanges('master_authorized_networks_config.cidr_blocks.cidr_block')],
  [/^azurerm_network_security_rule$/, azureRule],
  [/^azurerm_network_security_group$/, (value) => allAt(value, 'security_rule').flatMap(azureRule)],
  [/^azurerm_kubernetes_cluster$/, byRanges('api_server_access_profile.authorized_ip_ranges')],
  [
    /^azurerm_.*_firewall_rule$/,
    (value) => {
      const range = ['start_ip_address', 'start_ip', 'end_ip_address', 'end_ip'].flatMap((key) =>
        textsAt(value, key),
      );
      return when(/^[01]\.[\d.]+,2[2-5]\d\./.test(range.join()), 'open', OPEN);
    },
  ],
  [/^kubernetes_service$/, loadBalancer],
];

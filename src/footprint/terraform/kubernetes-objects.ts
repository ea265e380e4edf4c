import { looksNamespaced, placed } from '../../kube/namespacing.ts';
import { isKubeObject, type KubeObject } from '../../kube/object.ts';
import { ProvisoError } from '../../util/errors.ts';
import { isObject, type Json, type JsonObject, objectAt, stringAt } from '../../util/json.ts';
import { capitalised } from '../../util/words.ts';
import { parseYaml } from '../../yaml/parse.ts';
import type { Change } from './document.ts';
import { isMarked, wordsOf } from './values.ts';

/** The kinds that the Kubernetes provider has resource types for, by API version. */
const KINDS: Record<string, string> = {
  v1: `ConfigMap Endpoints LimitRange Namespace PersistentVolume PersistentVolumeClaim Pod ReplicationController
    ResourceQuota Secret Service ServiceAccount`,
  'apps/v1': 'DaemonSet Deployment StatefulSet',
  'batch/v1': 'CronJob Job',
  'autoscaling/v2': 'HorizontalPodAutoscaler',
  'policy/v1': 'PodDisruptionBudget',
  'networking.k8s.io/v1': 'Ingress IngressClass NetworkPolicy',
  'discovery.k8s.io/v1': 'EndpointSlice',
  'rbac.authorization.k8s.io/v1': 'ClusterRole ClusterRoleBinding Role RoleBinding',
  'storage.k8s.io/v1': 'CSIDriver StorageClass',
  'scheduling.k8s.io/v1': 'PriorityClass',
  'node.k8s.io/v1': 'RuntimeClass',
  'certificates.k8s.io/v1': 'CertificateSigningRequest',
  'apiregistration.k8s.io/v1': 'APIService',
  'admissionregistration.k8s.io/v1':
    'MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingWebhookConfiguration',
};
const BY_TYPE = new Map(
  Object.entries(KINDS).flatMap(([apiVersion, kinds]) =>
    wordsOf(kinds).map((kind) => [kind.toLowerCase(), { apiVersion, kind }] as const),
  ),
);

/** These types manage a part of an object, or a whole chart, so the plan shows where they act but not what comes of it. */
const PARTS = new Map([
  ['kubernetes_config_map_v1_data', 'ConfigMap'],
  ['kubernetes_secret_v1_data', 'Secret'],
  ['kubernetes_node_taint', 'Node'],
  ['helm_release', 'HelmRelease'],
]);

/** The provider writes every block as a list. These are lists in a manifest too, and the first line takes a plural. */
const PLURALS = `container init_container port volume volume_mount volume_device volume_claim_template toleration rule
  subject path webhook sysctl topology_spread_constraint node_selector_term http_header readiness_gate subset limit`;
const LISTS = `env env_from host_aliases image_pull_secrets items sources match_expressions match_fields ingress egress
  from to ports tls cluster_role_selectors preferred_during_scheduling_ignored_during_execution`;
const LIST_NAMES = new Map([
  ...wordsOf(PLURALS).map((name) => [name, `${name}s`] as const),
  ...wordsOf(LISTS).map((name) => [name, name] as const),
]);
/** The provider writes 0 or false for what is not set, but for these fields those values mean something. */
const KEEPS_ZERO =
  /replicas$|^(?:parallelism|allow_privilege_escalation|automount_service_account_token|revision_history_limit)$/;
const NUMBER_AS_TEXT =
  /^(?:replicas|max_surge|max_unavailable|min_available|run_as_(?:user|group)|(?:target_)?port)$/;
/** These steer the provider, or are the server's own. */
const NOT_IN_MANIFEST =
  /^(?:id|status|timeouts|wait_for_\w+|wait_until_bound|uid|generation|resource_version)$/;

export function isKubernetesType(type: string): boolean {
  return /^(?:kubernetes_|kubectl_manifest$|helm_release$)/.test(type);
}

export interface PlannedObject {
  /** Its kind and metadata at least. */
  object: KubeObject;
  /** Absent where the plan does not hold the whole object. */
  sides?: { before: KubeObject | undefined; after: KubeObject | undefined };
  hasUnknownNamespace: boolean;
}

/** A Kubernetes resource of a plan as the manifests that it stands for. */
export function plannedObjectOf(change: Change): PlannedObject {
  const { type, unknown, action, creates } = change;
  const [hasBefore, hasAfter] = [action === 'replace' || !creates, action !== 'delete'];
  const [before, after] = [hasBefore && change.before, hasAfter && change.after].map((values) =>
    isObject(values) ? manifestOf(type, values) : undefined,
  );
  const whole = after ?? before;
  const isWhole = Boolean(before) === hasBefore && Boolean(after) === hasAfter;
  const hasUnknownNamespace =
    type === 'kubectl_manifest'
      ? !whole
      : [['namespace'], ['metadata', 'namespace'], ['manifest', 'metadata', 'namespace']].some((path) =>
          isMarked(unknown, ...path),
        );
  return {
    object: whole ?? partOf(type, change.after ?? change.before),
    ...(isWhole && { sides: { before, after } }),
    hasUnknownNamespace,
  };
}

function manifestOf(type: string, values: JsonObject): KubeObject | undefined {
  const object =
    type === 'kubernetes_manifest'
      ? values.manifest
      : type === 'kubectl_manifest'
        ? parsed(stringAt(values, 'yaml_body'))
        : typedManifest(type, values);
  if (!isKubeObject(object)) return undefined;
  const namespace = stringAt(values, 'override_namespace') || stringAt(object.metadata, 'namespace');
  return placed({ ...object, metadata: { ...object.metadata, namespace } }, looksNamespaced(object), null);
}

function parsed(text = ''): Json | undefined {
  try {
    return parseYaml(text, 'yaml_body')[0]?.value;
  } catch (error) {
    if (error instanceof ProvisoError) return undefined;
    throw error;
  }
}

function typedManifest(type: string, values: JsonObject): JsonObject | undefined {
  const kind = BY_TYPE.get(type.replace(/^kubernetes_(?:default_)?|_v\d+(?:beta\d+)?$|_/g, ''));
  return kind && { metadata: {}, ...fieldsOf(values), ...kind };
}

function partOf(type: string, values: Json | undefined): KubeObject {
  const metadata = objectAt(values, 'metadata', 0) ?? objectAt(values, 'manifest', 'metadata');
  const text = (key: string): string | undefined => stringAt(values, key) ?? stringAt(metadata, key);
  const kind = PARTS.get(type) ?? text('kind') ?? stringAt(values, 'manifest', 'kind') ?? 'Object';
  const object = {
    apiVersion: text('api_version') ?? 'v1',
    kind,
    metadata: { name: text('name'), namespace: text('namespace') },
  };
  return placed(object, kind !== 'Node' && looksNamespaced(object), null);
}

/** One block's attributes under the names that the API gives them. Maps, such as labels, keep their keys. */
function fieldsOf(block: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(block).flatMap(([name, value]): [string, Json][] => {
      const isEmpty = typeof value === 'object' ? Object.keys(value ?? {}).length === 0 : !value;
      const isSet = !isEmpty || ((value === 0 || value === false) && KEEPS_ZERO.test(name));
      if (value === undefined || !isSet || NOT_IN_MANIFEST.test(name)) return [];
      if (!Array.isArray(value) || !value.every((item) => typeof item === 'object')) {
        const isNumber = typeof value === 'string' && NUMBER_AS_TEXT.test(name) && /^\d+$/.test(value);
        return [[camelCased(name), isNumber ? Number(value) : value]];
      }
      const blocks = value.map((item) => (isObject(item) ? fieldsOf(item) : {}));
      // An Ingress backend's `port` is one block, beside the `name` of its Service.
      const listName = name === 'port' && blocks[0]?.number !== undefined ? undefined : LIST_NAMES.get(name);
      return [[camelCased(listName ?? name), listName || blocks.length > 1 ? blocks : (blocks[0] ?? {})]];
    }),
  );
}

function camelCased(name: string): string {
  return name.replace(/_([a-z\d]+)/g, (_, word: string) =>
    /^(?:ips?|ipc|pid)$/.test(word)
      ? word.replace(/[^s]/g, (letter) => letter.toUpperCase())
      : capitalised(word),
  );
}

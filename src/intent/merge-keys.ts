import { groupKindOf, groupVersionOf, type KubeObject } from '../kube/object.ts';
import { workloadKindOf } from '../kube/workload.ts';

/** A list of plain values that merges as a set. */
export const BY_VALUE = '';

/** The lists that a strategic merge patch merges, by dotted path, each with the key that identifies an item. */
type MergeKeys = Record<string, string>;

const METADATA: MergeKeys = { finalizers: BY_VALUE, ownerReferences: 'uid' };

const CONTAINER: MergeKeys = {
  env: 'name',
  ports: 'containerPort',
  volumeMounts: 'mountPath',
  volumeDevices: 'devicePath',
};

const POD_SPEC: MergeKeys = {
  containers: 'name',
  initContainers: 'name',
  ephemeralContainers: 'name',
  ...under(['containers'], CONTAINER),
  ...under(['initContainers'], CONTAINER),
  ...under(['ephemeralContainers'], CONTAINER),
  volumes: 'name',
  imagePullSecrets: 'name',
  hostAliases: 'ip',
  topologySpreadConstraints: 'topologyKey',
  schedulingGates: 'name',
  resourceClaims: 'name',
};

const WEBHOOKS: MergeKeys = { webhooks: 'name', 'webhooks.matchConditions': 'name' };

const BY_KIND = new Map<string, MergeKeys>([
  ['/Service', { 'spec.ports': 'port' }],
  ['/ServiceAccount', { secrets: 'name' }],
  ['/Node', { 'spec.podCIDRs': BY_VALUE }],
  ['storage.k8s.io/CSINode', { 'spec.drivers': 'name' }],
  ['admissionregistration.k8s.io/MutatingWebhookConfiguration', WEBHOOKS],
  ['admissionregistration.k8s.io/ValidatingWebhookConfiguration', WEBHOOKS],
  [
    'admissionregistration.k8s.io/ValidatingAdmissionPolicy',
    { 'spec.matchConditions': 'name', 'spec.variables': 'name' },
  ],
]);

// Named one by one, because custom resources such as the Gateway API's also end in `.k8s.io`.
const BUILT_IN_GROUP =
  /^(?:|apps|autoscaling|batch|policy|(?:admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)$/;

export interface MergeRules {
  keys: ReadonlyMap<string, string>;
  /** Whether the patch is strategic at this dotted path. Elsewhere it is a JSON merge patch. */
  isStrategic: (path: string) => boolean;
  /** Whether the map at this dotted path is always replaced whole. */
  isReplaced: (path: string) => boolean;
}

export function mergeRulesOf(object: KubeObject): MergeRules {
  const template = workloadKindOf(object)?.template;
  const isBuiltIn = BUILT_IN_GROUP.test(groupVersionOf(object.apiVersion).group);
  const keys = {
    ...under(['metadata'], METADATA),
    ...(template && under([...template, 'metadata'], METADATA)),
    ...(template && under([...template, 'spec'], POD_SPEC)),
    ...BY_KIND.get(groupKindOf(object)),
  };
  return {
    keys: new Map(Object.entries(keys)),
    isStrategic: (path) =>
      isBuiltIn || (template !== undefined && `${path}.`.startsWith(`${template.join('.')}.`)),
    isReplaced: (path) => path === 'spec.selector' && groupKindOf(object) === 'policy/PodDisruptionBudget',
  };
}

function under(path: readonly string[], keys: MergeKeys): MergeKeys {
  return Object.fromEntries(Object.entries(keys).map(([list, key]) => [[...path, list].join('.'), key]));
}

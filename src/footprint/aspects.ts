import { isDeepStrictEqual } from 'node:util';
import type { Aspect } from '../model/facts.ts';
import { diffFields, type FieldChange, isImageField, isReplicasField } from '../kube/field-diff.ts';
import { nodesOf } from '../util/json-edit.ts';
import { type Json, stringAt, valueAt } from '../util/json.ts';
import { groupVersionOf, identityOf, type KubeObject, refOf } from '../kube/object.ts';
import type { ObjectEvidence } from '../model/observation.ts';
import { isEncrypted } from '../redact/redact.ts';
import { readsFrom, referencesOf } from '../kube/references.ts';
import { podTemplateOf, workloadKindOf } from '../kube/workload.ts';
import { AUTOSCALER_KIND_NAMES, type RelatedObjects } from '../kube/related-objects.ts';
import { foreignVolumesOf, grantsPrivilege, nodeAccessOf, privilegedPartOf } from './privileges.ts';
import { changesContent, workloadsReading } from './readers.ts';
import { admissionsOf, selectedBy, selecting } from './selection.ts';

/** Keys that describe and do nothing, although their prefix is a controller's. */
const DESCRIPTIVE =
  /^(?:app\.kubernetes\.io\/(?!instance$).*|helm\.sh\/chart|kubernetes\.io\/(?:change-cause|description)|kubectl\.kubernetes\.io\/(?:restartedAt|default-container)|(?:a8r\.io|backstage\.io|checksum|link\.argocd\.argoproj\.io)\/.*)$/;

/** Names that describe, under any prefix that is not a controller's. */
const DESCRIPTIVE_NAME =
  /(?:^|\/)(?:owners?|team|contact|description|docs|documentation|notes?|runbook|ticket|cost-cent(?:er|re)|version|chart|checksum[^/]*)$/;

/** Keys that say who deploys an object. A new one has them anyway; changing them hands an old one over. */
const OWNERSHIP =
  /^(?:(?:app\.kubernetes|argocd\.argoproj)\.io\/(?:instance|tracking-id)|meta\.helm\.sh\/.*|\w+\.toolkit\.fluxcd\.io\/name(?:space)?)$/;

/** Prefixes whose keys tell a controller to do something. */
const DIRECTIVE =
  /(?:^|\.)(?:kubernetes\.io|k8s\.io|argoproj\.io|fluxcd\.io|helm\.sh|istio\.io|linkerd\.io|amazonaws\.com|gke\.io|google\.com|azure\.com|workload\.identity|hashicorp\.com|cncf\.io|cilium\.io|projectcalico\.org|cert-manager\.io|kyverno\.io|velero\.io|keel\.sh|keda\.sh|karpenter\.sh|dapr\.io|consul\.io|kuma\.io|openshift\.io|banzaicloud\.io|tailscale\.com|gatekeeper\.sh)\/|^(?:istio-injection|karpenter|aadpodidbinding|io\.kubernetes\.|io\.cilium|janitor\/|downscaler\/)/;

/** On these, controllers act on any label or annotation, so only a descriptive one is harmless. */
const STEERED_BY_METADATA =
  /^(?:Service|Ingress|Gateway|\w+Route|ServiceAccount|Namespace|Secret|\w*Role|\w*RoleBinding|PersistentVolume\w*|StorageClass|CustomResourceDefinition|\w+Configuration)$/;

const PRIVILEGE_FIELDS =
  /^(?:securityContext|host(?:Network|PID|IPC|Users|Path|Port)|serviceAccount(?:Name)?|automountServiceAccountToken|serviceAccountToken|shareProcessNamespace|runtimeClassName)$/;

const ORDINARY_CONTAINER_FIELDS =
  /^(?:name|image|imagePullPolicy|env|envFrom|resources|resizePolicy|command|args|workingDir|ports|volumeMounts|lifecycle|\w+Probe|terminationMessage\w+|restartPolicy)$/;
const ORDINARY_POD_FIELDS =
  /^(?:volumes|nodeSelector|affinity|tolerations|topologySpreadConstraints|terminationGracePeriodSeconds|imagePullSecrets|resources|restartPolicy|activeDeadlineSeconds|enableServiceLinks)$/;
const ORDINARY_SPEC_FIELDS =
  /^(?:strategy|updateStrategy|minReadySeconds|revisionHistoryLimit|progressDeadlineSeconds|paused|schedule|timeZone|suspend|concurrencyPolicy|startingDeadlineSeconds|\w+JobsHistoryLimit|backoffLimit|parallelism|completions|activeDeadlineSeconds|ttlSecondsAfterFinished)$/;

/** What a change to one object amounts to. It is read from the rendered fields, so no action can disguise it. */
export function aspectsOf(seen: ObjectEvidence, related: RelatedObjects): Aspect[] {
  const { object, before, after, live } = seen;
  if (!after) return ['deletion'];
  if (isEncrypted(after)) return ['other'];
  // An object that the cluster has, and that Git takes over, is as new to Git as any other.
  if (!before || live === null)
    return [
      ...(workloadKindOf(object) ? newWorkload(after, related) : [aspectOfKind(object)]),
      ...metadataOf(after, diffFields({}, after.metadata, ['metadata']), OWNERSHIP),
    ];
  const changes = diffFields(before, after);
  const own = changes.filter(({ path }) => path[0] !== 'metadata');
  const selectors = (workload: KubeObject): string =>
    JSON.stringify([
      selecting(workload, related.after)
        .filter(({ kind }) => kind !== 'PodDisruptionBudget')
        .map(identityOf),
      admissionsOf(workload, related.after),
    ]);
  const [old, next] = [podTemplateOf(before), podTemplateOf(after)];
  return [
    ...metadataOf(
      object,
      changes.filter(({ path }) => path[0] === 'metadata'),
    ),
    ...own.map((change) =>
      workloadKindOf(object) ? aspectInWorkload(change, object) : aspectOfKind(object),
    ),
    ...when(selectors(before) !== selectors(after), 'network'),
    ...when(gains(nodeAccessOf(old), nodeAccessOf(next)), 'privilege'),
    ...when(changesPrivilegedCode(old, next), 'privilege'),
    ...when(changesContent(seen) && hasPrivilegedReader(object, related), 'privilege'),
    ...when(gains(foreignVolumesOf(old), foreignVolumesOf(next)), 'other'),
    // Pods that lose their claim start without their data.
    ...when(gains(claimsOf(after), claimsOf(before)), 'other'),
  ];
}

function when(holds: boolean, aspect: Aspect): Aspect[] {
  return holds ? [aspect] : [];
}

function gains(old: string[], next: string[]): boolean {
  return !new Set(next).isSubsetOf(new Set(old));
}

function changesPrivilegedCode(old: Json | undefined, next: Json | undefined): boolean {
  const part = privilegedPartOf(next);
  return part !== undefined && !isDeepStrictEqual(privilegedPartOf(old), part);
}

/** What it reads may be a script. */
function hasPrivilegedReader(object: KubeObject, related: RelatedObjects): boolean {
  return workloadsReading(object, related.after).some((workload) => {
    const part = privilegedPartOf(podTemplateOf(workload));
    return part && readsFrom({ ...part, apiVersion: 'v1', kind: 'Pod', metadata: {} }, object).length > 0;
  });
}

function claimsOf(workload: KubeObject): string[] {
  return referencesOf(workload).flatMap(({ kind, name }) => (kind === 'PersistentVolumeClaim' ? name : []));
}

function aspectOfKind(object: KubeObject): Aspect {
  const { group } = groupVersionOf(object.apiVersion);
  if (AUTOSCALER_KIND_NAMES.includes(object.kind)) return 'scale';
  if (group === 'rbac.authorization.k8s.io' || object.kind === 'ServiceAccount') return 'access';
  if (
    /networking|istio|cilium|traefik/.test(group) ||
    /^(?:Service|Endpoints|EndpointSlice)$/.test(object.kind)
  )
    return 'network';
  if (group !== '' || !/^(?:ConfigMap|Secret)$/.test(object.kind)) return 'other';
  const grantsAccess =
    stringAt(object, 'type') === 'kubernetes.io/service-account-token' ||
    /^(?:aws-auth|argocd-rbac-cm)$/.test(refOf(object).name);
  return grantsAccess ? 'access' : 'config';
}

function metadataOf(object: KubeObject, changes: FieldChange[], harmless?: RegExp): Aspect[] {
  return changes.flatMap((change) => {
    const field = typeof change.path[1] === 'string' ? change.path[1] : '';
    if (/^(?:name|generateName|namespace|creationTimestamp)$/.test(field)) return [];
    if (field !== 'labels' && field !== 'annotations') return ['other'];
    const steers = (key: string): boolean =>
      STEERED_BY_METADATA.test(object.kind) &&
      (key.includes('/') || object.kind === 'Namespace') &&
      !DESCRIPTIVE.test(key) &&
      !DESCRIPTIVE_NAME.test(key);
    const acts = (key: string): boolean => !harmless?.test(key) && (isDirective(key) || steers(key));
    if (!keysIn(change, 2).some(acts)) return ['metadata'];
    return [
      aspectOfKind(object) === 'network' || aspectOfKind(object) === 'access'
        ? aspectOfKind(object)
        : 'other',
    ];
  });
}

/** The keys of a map that a change touches, whether it changes one of them or the map as a whole. */
function keysIn({ path, from, to }: FieldChange, depth: number): string[] {
  const key = path[depth];
  return typeof key === 'string'
    ? [key]
    : [from, to].flatMap((map) =>
        [...nodesOf(map)].flatMap(([inner]) => (inner.length > 0 ? String(inner.at(-1)) : [])),
      );
}

function aspectInWorkload(change: FieldChange, workload: KubeObject): Aspect {
  const { path, from, to } = change;
  if (isReplicasField(path)) return 'scale';
  if (isImageField(path) && from !== undefined && to !== undefined) return 'image';
  if (
    path.some((step) => typeof step === 'string' && PRIVILEGE_FIELDS.test(step)) ||
    grantsPrivilege(to) ||
    grantsPrivilege(from) ||
    holdsKey(from, 'securityContext', to)
  )
    return 'privilege';
  const root = workloadKindOf(workload)?.template ?? [];
  const isInTemplate = root.every((step, depth) => path[depth] === step);
  const names = path.map((step) => (typeof step === 'string' ? step : ''));
  if (!isInTemplate)
    return ORDINARY_SPEC_FIELDS.test(names[names[1] === 'jobTemplate' ? 3 : 1] ?? '') ? 'workload' : 'other';
  const [section, field = '', , inner] = names.slice(root.length);
  if (section === 'metadata')
    return keysIn(change, root.length + 2).some(isPodDirective) ? 'other' : 'workload';
  const isContainer = field === 'containers' || field === 'initContainers';
  return (isContainer ? ORDINARY_CONTAINER_FIELDS.test(inner ?? 'name') : ORDINARY_POD_FIELDS.test(field))
    ? 'workload'
    : 'other';
}

/** A list that is replaced as a whole may have dropped a restriction on the way. */
function holdsKey(from: Json | undefined, key: string, to: Json | undefined): boolean {
  const values = (root: Json | undefined): string =>
    JSON.stringify([...nodesOf(root)].filter(([path]) => path.at(-1) === key).map(([, value]) => value));
  return from !== undefined && to !== undefined && values(from) !== values(to);
}

function isDirective(key: string): boolean {
  return DIRECTIVE.test(key) && !DESCRIPTIVE.test(key);
}

function isPodDirective(key: string): boolean {
  return isDirective(key) && !OWNERSHIP.test(key);
}

function newWorkload(workload: KubeObject, related: RelatedObjects): Aspect[] {
  const template = podTemplateOf(workload);
  const hasAccount = referencesOf(workload).some(({ kind }) => kind === 'ServiceAccount');
  const directs = keysIn({ path: [], from: undefined, to: template?.metadata }, 0).some(isPodDirective);
  const takesTraffic = selecting(workload, related.before).some(
    (one) =>
      one.kind === 'Service' &&
      selectedBy(one, related.before).some((other) => identityOf(other) !== identityOf(workload)),
  );
  return [
    'workload',
    ...when(grantsPrivilege(template) || hasAccount || nodeAccessOf(template).length > 0, 'privilege'),
    ...when(directs || foreignVolumesOf(template).length > 0, 'other'),
    ...when(takesTraffic || valueAt(template, 'spec', 'hostAliases') !== undefined, 'network'),
  ];
}

import { jsonDigest } from '../util/digest.ts';
import { isObject, type JsonObject, stringAt } from '../util/json.ts';

export interface KubeObject extends JsonObject {
  apiVersion: string;
  kind: string;
  metadata: JsonObject;
}

export interface ObjectRef {
  kind: string;
  /** Null for a cluster-scoped object. */
  namespace: string | null;
  name: string;
}

export function isKubeObject(value: unknown): value is KubeObject {
  return (
    isObject(value) &&
    typeof value.apiVersion === 'string' &&
    typeof value.kind === 'string' &&
    isObject(value.metadata)
  );
}

export function groupVersionOf(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf('/');
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1) };
}

/** `apps/Deployment`, or `/Service` for the core group: a kind's name alone is not unique. */
export function groupKindOf(object: { apiVersion: string; kind: string }): string {
  return `${groupVersionOf(object.apiVersion).group}/${object.kind}`;
}

export function refOf(object: KubeObject): ObjectRef {
  return {
    kind: object.kind,
    namespace: stringAt(object.metadata, 'namespace') ?? null,
    name: stringAt(object.metadata, 'name') ?? stringAt(object.metadata, 'generateName') ?? '',
  };
}

/** What makes two manifests the same object. One with a generated name is known only by its content. */
export function identityOf(object: KubeObject): string {
  const { namespace, name } = refOf(object);
  const identity = `${groupKindOf(object)}/${namespace ?? ''}/${name}`;
  if (stringAt(object.metadata, 'name') !== undefined) return identity;
  return `${identity}#${jsonDigest(object)}`;
}

export function pathName({
  namespace,
  name,
}: {
  namespace?: string | null | undefined;
  name: string;
}): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function describeObject(ref: ObjectRef): string {
  return `${ref.kind} \`${pathName(ref)}\``;
}

export function annotationOf(object: KubeObject | undefined, key: string): string | undefined {
  return stringAt(object?.metadata, 'annotations', key);
}

/** Without the suffix that Kustomize derives from a generated object's content. */
export function withoutHash(name: string): string {
  return name.replace(/-[2456789bcdfghkmt]{10}$/, '');
}

/** What makes two manifests the same object to a person, who does not count a change of content or of hash. */
export function stableIdentityOf(object: KubeObject): string {
  const { namespace, name } = refOf(object);
  return `${groupKindOf(object)}/${namespace ?? ''}/${withoutHash(name)}`;
}

/** Of a group that is not Kubernetes' own, so Proviso cannot know what its controller does. */
export function isCustomResource({ apiVersion }: KubeObject): boolean {
  const { group } = groupVersionOf(apiVersion);
  return group.includes('.') && !group.endsWith('.k8s.io');
}

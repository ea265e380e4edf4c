import { diffFields } from '../kube/field-diff.ts';
import { type KubeObject, refOf } from '../kube/object.ts';
import type { ObjectSet } from '../kube/related-objects.ts';
import { podTemplateOf } from '../kube/workload.ts';
import type { Operation } from '../model/observation.ts';
import { type Json, listAt, stringAt, stringsAt, valueAt } from '../util/json.ts';
import { quoted } from '../util/words.ts';

const WRITES = ['create', 'update', 'patch'];
const RBAC = 'rbac.authorization.k8s.io';

/** Rights with which code can take further rights: API group, resources and verbs. */
type Right = [string, string[], string[]];
const IN_ANY_SCOPE: Right[] = [
  [RBAC, ['roles', 'rolebindings', 'clusterroles', 'clusterrolebindings'], ['bind', 'escalate']],
  ['', ['users', 'groups', 'serviceaccounts'], ['impersonate']],
  ['', ['pods/exec', 'serviceaccounts/token'], ['create']],
];
const CLUSTER_WIDE: Right[] = [
  ...IN_ANY_SCOPE,
  ['', ['secrets', 'nodes/proxy'], ['get', 'list', 'watch']],
  ['', ['pods'], WRITES],
  ['apps', ['deployments', 'daemonsets', 'statefulsets'], WRITES],
  ['batch', ['jobs', 'cronjobs'], WRITES],
  [RBAC, ['clusterroles', 'clusterrolebindings'], WRITES],
  ['admissionregistration.k8s.io', ['mutatingwebhookconfigurations'], WRITES],
];

/** Whether an existing workload's containers will run other code. */
export function changesCode({ before, after }: Pick<Operation, 'before' | 'after'>): boolean {
  const [old, next] = [before, after].map((object) => object && podTemplateOf(object));
  return (
    old !== undefined &&
    next !== undefined &&
    diffFields(old, next).some(
      ({ path: [, list, , field], to }) =>
        (list === 'containers' || list === 'initContainers') &&
        (field === undefined
          ? to !== undefined
          : field === 'image' || field === 'command' || field === 'args'),
    )
  );
}

function accountOf(workload: KubeObject): string {
  const pod = valueAt(podTemplateOf(workload), 'spec');
  return stringAt(pod, 'serviceAccountName') || stringAt(pod, 'serviceAccount') || 'default';
}

/** The bindings, in any namespace, that give a workload's pods a role. */
export function bindingsOf(workload: KubeObject, objects: ObjectSet): KubeObject[] {
  const { namespace } = refOf(workload);
  const groups = ['system:serviceaccounts', `system:serviceaccounts:${namespace}`];
  const kinds = ['ClusterRoleBinding', 'RoleBinding'];
  const isMeant = (subject: Json, binding: KubeObject): boolean =>
    stringAt(subject, 'kind') === 'ServiceAccount'
      ? stringAt(subject, 'name') === accountOf(workload) &&
        (stringAt(subject, 'namespace') ?? refOf(binding).namespace) === namespace
      : groups.includes(stringAt(subject, 'name') ?? '');
  return objects
    .namespacesOf(kinds)
    .flatMap((one) => objects.list(kinds, one))
    .filter((binding) => listAt(binding, 'subjects').some((subject) => isMeant(subject, binding)));
}

export function roleOf(binding: KubeObject): { kind: string; namespace: string | null; name: string } {
  const kind = stringAt(binding, 'roleRef', 'kind') ?? 'Role';
  const namespace = kind === 'Role' ? refOf(binding).namespace : null;
  return { kind, namespace, name: stringAt(binding, 'roleRef', 'name') ?? '' };
}

/** In words, the ServiceAccount and role with which a workload's pods could take further rights. */
export function powerOf(workload: KubeObject, objects: ObjectSet): string | undefined {
  const account = objects.get('ServiceAccount', refOf(workload).namespace, accountOf(workload));
  const pod = valueAt(podTemplateOf(workload), 'spec');
  const mountsToken =
    (valueAt(pod, 'automountServiceAccountToken') ?? account?.automountServiceAccountToken) !== false ||
    JSON.stringify(listAt(pod, 'volumes')).includes('"serviceAccountToken"');
  const binding = (mountsToken ? bindingsOf(workload, objects) : []).find((one) => {
    const { kind, namespace, name } = roleOf(one);
    const rights = one.kind === 'ClusterRoleBinding' ? CLUSTER_WIDE : IN_ANY_SCOPE;
    return (
      (kind === 'ClusterRole' && /^(?:cluster-admin|admin|edit)$/.test(name)) ||
      listAt(objects.get(kind, namespace, name), 'rules').some((rule) =>
        rights.some((right) => grants(rule, right)),
      )
    );
  });
  if (!binding) return undefined;
  const { kind, name } = roleOf(binding);
  return `ServiceAccount ${quoted(accountOf(workload))}, which has ${kind} ${quoted(name)}`;
}

function grants(rule: Json, [group, resources, verbs]: Right): boolean {
  const covers = (key: string, wanted: string[]): boolean =>
    stringsAt(rule, key).some((one) => one === '*' || wanted.includes(one));
  return (
    listAt(rule, 'resourceNames').length === 0 &&
    covers('apiGroups', [group]) &&
    covers('resources', resources) &&
    covers('verbs', verbs)
  );
}

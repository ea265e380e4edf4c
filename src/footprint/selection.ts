import { nodesOf } from '../util/json-edit.ts';
import { type Json, type JsonObject, listAt, objectAt, stringAt, stringsAt, valueAt } from '../util/json.ts';
import { GATEWAY_ROUTE_KINDS } from '../kube/links.ts';
import { type KubeObject, refOf } from '../kube/object.ts';
import { type Index, type ObjectSet, WORKLOAD_KIND_NAMES } from '../kube/related-objects.ts';
import { containersOf } from '../kube/workload.ts';
import { templateOf } from './workload.ts';

const SELECTORS: Record<string, (object: KubeObject) => Json | undefined> = {
  // A Service without a selector has endpoints of its own.
  Service: (service) =>
    Object.keys(objectAt(service, 'spec', 'selector') ?? {}).length > 0
      ? { matchLabels: valueAt(service, 'spec', 'selector') }
      : undefined,
  NetworkPolicy: (policy) => valueAt(policy, 'spec', 'podSelector') ?? {},
  PodDisruptionBudget: (budget) => valueAt(budget, 'spec', 'selector') ?? undefined,
};

/** The key of a selector that asks for no label by its value, and that any pod may therefore match. */
const ANY = '';

const BY_WANTED_LABEL: Index = { kinds: Object.keys(SELECTORS), keysOf: wantedLabelsOf };
const BY_POD_LABEL: Index = { kinds: WORKLOAD_KIND_NAMES, keysOf: offeredLabelsOf };
const BY_BACKEND: Index = {
  kinds: ['Ingress', ...GATEWAY_ROUTE_KINDS],
  keysOf: (route) =>
    nodesOf(route.spec)
      .flatMap(([path, value]) => (path.at(-1) === 'name' && typeof value === 'string' ? [value] : []))
      .toArray(),
};

function wantedLabelsOf(object: KubeObject): string[] {
  const pairs = pairsOf(objectAt(SELECTORS[object.kind]?.(object), 'matchLabels'));
  return pairs.length > 0 ? pairs : [ANY];
}

function offeredLabelsOf(workload: KubeObject): string[] {
  return [ANY, ...pairsOf(podLabelsOf(workload))];
}

function pairsOf(labels: JsonObject = {}): string[] {
  return Object.entries(labels).map((pair) => JSON.stringify(pair));
}

export function podLabelsOf(workload: KubeObject): JsonObject {
  return objectAt(workload.kind === 'Pod' ? workload : templateOf(workload), 'metadata', 'labels') ?? {};
}

function selects(object: KubeObject, workload: KubeObject): boolean {
  return matches(SELECTORS[object.kind]?.(object), workload);
}

function matches(selector: Json | undefined, workload: KubeObject): boolean {
  return templateOf(workload) !== undefined && matchesLabels(selector, podLabelsOf(workload));
}

export function matchesLabels(selector: Json | undefined, labels: JsonObject): boolean {
  if (selector === undefined) return false;
  const holds = (expression: Json): boolean => {
    const value = stringAt(labels, stringAt(expression, 'key') ?? '');
    const operator = stringAt(expression, 'operator') ?? '';
    const isPresent =
      value !== undefined &&
      (operator.endsWith('Exists') ||
        operator === 'DoesNotExist' ||
        stringsAt(expression, 'values').includes(value));
    return isPresent !== (operator === 'NotIn' || operator === 'DoesNotExist');
  };
  return (
    Object.entries(objectAt(selector, 'matchLabels') ?? {}).every(([key, value]) => labels[key] === value) &&
    listAt(selector, 'matchExpressions').every(holds)
  );
}

/** The Services, NetworkPolicies and disruption budgets that select a workload's pods. */
export function selecting(workload: KubeObject | null | undefined, objects: ObjectSet): KubeObject[] {
  return workload
    ? objects
        .under(BY_WANTED_LABEL, refOf(workload).namespace, ...offeredLabelsOf(workload))
        .filter((one) => selects(one, workload))
    : [];
}

export function selectedBy(object: KubeObject | undefined, objects: ObjectSet): KubeObject[] {
  return object
    ? objects
        .under(BY_POD_LABEL, refOf(object).namespace, ...wantedLabelsOf(object))
        .filter((workload) => selects(object, workload))
    : [];
}

function portsOf(workload: KubeObject): Json[] {
  const template = templateOf(workload);
  return containersOf(template).flatMap(({ path }) => listAt(template, ...path, 'ports'));
}

/** The numbers of the ports that a Service sends to, and that none of its pods declares. */
export function undeclaredPorts(service: KubeObject, objects: ObjectSet): number[] {
  const declared = selectedBy(service, objects)
    .flatMap(portsOf)
    .map((port) => valueAt(port, 'containerPort'));
  return listAt(service, 'spec', 'ports')
    .map((port) => valueAt(port, 'targetPort') ?? valueAt(port, 'port'))
    .filter((port): port is number => typeof port === 'number' && !declared.includes(port));
}

/** Whether a workload's pods have every port that a Service names. A port that it numbers needs no declaration. */
export function servesNamedPorts(workload: KubeObject, service: KubeObject): boolean {
  const declared = portsOf(workload).map((port) => stringAt(port, 'name'));
  return listAt(service, 'spec', 'ports')
    .flatMap((port) => stringAt(port, 'targetPort') ?? [])
    .every((name) => /^\d*$/.test(name) || declared.includes(name));
}

/** A pod that lacks every port which a Service names is none of its endpoints. */
export function servesAnyPort(workload: KubeObject, service: KubeObject): boolean {
  const ports = listAt(service, 'spec', 'ports');
  return (
    ports.length === 0 ||
    ports.some((port) => servesNamedPorts(workload, { ...service, spec: { ports: [port] } }))
  );
}

/** The Ingresses and Gateway API routes that may send traffic to a Service. */
export function routesNaming(service: KubeObject, objects: ObjectSet): KubeObject[] {
  return objects.under(BY_BACKEND, refOf(service).namespace, refOf(service).name);
}

/** The rules of NetworkPolicies that name a workload's pods as a peer, and so let them through. */
export function admissionsOf(workload: KubeObject, objects: ObjectSet): string[] {
  return objects
    .list(['NetworkPolicy'], refOf(workload).namespace)
    .flatMap((policy) =>
      [...nodesOf(policy.spec)]
        .filter(([path, peer]) => path.length > 1 && path.at(-1) === 'podSelector' && matches(peer, workload))
        .map(([path]) => `${refOf(policy).name} ${path.join('.')}`),
    );
}

/** The hosts, with their paths, at which an Ingress or an HTTPRoute sends traffic to a Service. Empty if it sends none. */
export function hostsFor(route: KubeObject, service: string): string[] {
  const rules = listAt(route, 'spec', 'rules');
  const address = (host: string | undefined, path: string | undefined): string =>
    `${host ?? '*'}${path === '/' ? '' : (path ?? '')}`;
  if (route.kind === 'Ingress') {
    const isOurs = (backend: Json | undefined): boolean => stringAt(backend, 'service', 'name') === service;
    const paths = rules.flatMap((rule) =>
      listAt(rule, 'http', 'paths')
        .filter((path) => isOurs(valueAt(path, 'backend')))
        .map((path) => address(stringAt(rule, 'host'), stringAt(path, 'path'))),
    );
    return [...paths, ...(isOurs(valueAt(route, 'spec', 'defaultBackend')) ? ['*'] : [])];
  }
  const { namespace } = refOf(route);
  const isOurs = (backend: Json): boolean =>
    stringAt(backend, 'name') === service &&
    (stringAt(backend, 'kind') ?? 'Service') === 'Service' &&
    (stringAt(backend, 'namespace') ?? namespace) === namespace;
  const orAny = <T>(items: T[]): (T | undefined)[] => (items.length > 0 ? items : [undefined]);
  return rules
    .filter((rule) => listAt(rule, 'backendRefs').some(isOurs))
    .flatMap((rule) => orAny(listAt(rule, 'matches')))
    .flatMap((match) =>
      orAny(stringsAt(route, 'spec', 'hostnames')).map((host) =>
        address(host, stringAt(match, 'path', 'value')),
      ),
    );
}

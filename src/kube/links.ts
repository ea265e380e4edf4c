import { type Json, listAt, numberAt, stringAt, valueAt } from '../util/json.ts';
import { type KubeObject, type ObjectRef, refOf } from './object.ts';

/** An object that another names, and cannot work without. What a pod needs in order to start is a `Reference`. */
export interface Link extends ObjectRef {
  /** Of a Service, by its number or its name. */
  port?: number | string | undefined;
}

type Finder = (object: KubeObject, to: (kind: string, reference: Json | undefined) => Link[]) => Link[];

export const GATEWAY_ROUTE_KINDS = ['HTTPRoute', 'GRPCRoute', 'TLSRoute', 'TCPRoute', 'UDPRoute'];

const ofGatewayRoute: Finder = ({ spec }, to) => [
  ...listAt(spec, 'parentRefs').flatMap((parent) => to('Gateway', parent)),
  ...listAt(spec, 'rules').flatMap((rule) =>
    listAt(rule, 'backendRefs').flatMap((one) => to('Service', one)),
  ),
];
const ofAutoscaler: Finder = ({ spec }, to) => to('Deployment', valueAt(spec, 'scaleTargetRef'));
const ofBinding: Finder = ({ roleRef }, to) => to('Role', roleRef);

const FINDERS: Record<string, Finder> = {
  ...Object.fromEntries(GATEWAY_ROUTE_KINDS.map((kind) => [kind, ofGatewayRoute])),
  Ingress: ({ spec }, to) => [
    ...[
      valueAt(spec, 'defaultBackend'),
      ...listAt(spec, 'rules').flatMap((rule) =>
        listAt(rule, 'http', 'paths').map((one) => valueAt(one, 'backend')),
      ),
    ].flatMap((backend) => to('Service', valueAt(backend, 'service'))),
    ...listAt(spec, 'tls').flatMap((tls) => to('Secret', { name: stringAt(tls, 'secretName') })),
  ],
  Gateway: ({ spec }, to) =>
    listAt(spec, 'listeners').flatMap((one) =>
      listAt(one, 'tls', 'certificateRefs').flatMap((ref) => to('Secret', ref)),
    ),
  Route: ({ spec }, to) => to('Service', valueAt(spec, 'to')),
  IngressRoute: ({ spec }, to) =>
    listAt(spec, 'routes').flatMap((route) => listAt(route, 'services').flatMap((one) => to('Service', one))),
  HorizontalPodAutoscaler: ofAutoscaler,
  ScaledObject: ofAutoscaler,
  RoleBinding: ofBinding,
  ClusterRoleBinding: ofBinding,
  StatefulSet: ({ spec }, to) => to('Service', { name: stringAt(spec, 'serviceName') }),
  Rollout: ({ spec }, to) => to('Deployment', valueAt(spec, 'workloadRef')),
  Canary: ({ spec }, to) => to('Deployment', valueAt(spec, 'targetRef')),
};

export const LINKING_KINDS = Object.keys(FINDERS);

export function linksOf(object: KubeObject): Link[] {
  const find = Object.hasOwn(FINDERS, object.kind) ? FINDERS[object.kind] : undefined;
  return (
    find?.(object, (usualKind, reference) => {
      const [kind = usualKind, name] = [stringAt(reference, 'kind'), stringAt(reference, 'name')];
      const namespace =
        kind === 'ClusterRole' ? null : (stringAt(reference, 'namespace') ?? refOf(object).namespace);
      const port = valueAt(reference, 'port');
      const named = typeof port === 'object' ? (numberAt(port, 'number') ?? stringAt(port, 'name')) : port;
      return name
        ? [
            {
              kind,
              namespace,
              name,
              port: kind === 'Service' && typeof named !== 'boolean' ? named : undefined,
            },
          ]
        : [];
    }) ?? []
  );
}

/** The Secret that an operator writes for this object, by its name alone. */
export function secretMadeFor(object: KubeObject): KubeObject | undefined {
  if (!/^(?:\w+Secret|Certificate|OnePasswordItem|KafkaUser)$/.test(object.kind)) return undefined;
  const { namespace, name } = refOf(object);
  const own = stringAt(object.spec, 'target', 'name') ?? stringAt(object.spec, 'secretName');
  return { apiVersion: 'v1', kind: 'Secret', metadata: { namespace, name: own ?? name } };
}

import { type Json, listAt, numberAt, stringAt, valueAt } from '../util/json.ts';
import { type KubeObject, type ObjectRef, refOf } from './object.ts';
import { podTemplateOf } from './workload.ts';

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
const ofWebhooks: Finder = (configuration, to) =>
  listAt(configuration, 'webhooks').flatMap((one) => to('Service', valueAt(one, 'clientConfig', 'service')));
const ofFluxObject: Finder = ({ kind, spec }, to) => [
  ...[
    valueAt(spec, 'sourceRef'),
    valueAt(spec, 'chartRef'),
    valueAt(spec, 'chart', 'spec', 'sourceRef'),
  ].flatMap((source) => to('GitRepository', source)),
  ...listAt(spec, 'dependsOn').flatMap((one) => to(kind, one)),
];
const ofPod: Finder = (workload, to) => {
  const pod = valueAt(podTemplateOf(workload), 'spec');
  return [
    ...to('PriorityClass', { name: stringAt(pod, 'priorityClassName') }),
    ...to('RuntimeClass', { name: stringAt(pod, 'runtimeClassName') }),
    ...listAt(pod, 'imagePullSecrets').flatMap((secret) => to('Secret', secret)),
  ];
};

/** Istio names a Service by a host: `web`, or `web.shop.svc.cluster.local`. Any other host is outside the cluster. */
function serviceAt(destination: Json | undefined): Json {
  const host = /^([^.]+)(?:\.([^.]+)\.svc\.cluster\.local)?$/.exec(stringAt(destination, 'host') ?? '');
  return { name: host?.[1], namespace: host?.[2], port: valueAt(destination, 'port') };
}

const CLUSTER_WIDE = /^Cluster[A-Z]|Class$/;

const FINDERS: Record<string, Finder> = {
  ...Object.fromEntries(GATEWAY_ROUTE_KINDS.map((kind) => [kind, ofGatewayRoute])),
  Ingress: ({ spec }, to) => [
    ...[
      valueAt(spec, 'defaultBackend'),
      ...listAt(spec, 'rules').flatMap((rule) =>
        listAt(rule, 'http', 'paths').map((one) => valueAt(one, 'backend')),
      ),
    ].flatMap((backend) => to('Service', valueAt(backend, 'service'))),
    ...to('IngressClass', { name: stringAt(spec, 'ingressClassName') }),
    ...listAt(spec, 'tls').flatMap((tls) => to('Secret', { name: stringAt(tls, 'secretName') })),
  ],
  Gateway: ({ spec }, to) =>
    listAt(spec, 'listeners').flatMap((one) =>
      listAt(one, 'tls', 'certificateRefs').flatMap((ref) => to('Secret', ref)),
    ),
  Route: ({ spec }, to) => to('Service', valueAt(spec, 'to')),
  IngressRoute: ({ spec }, to) =>
    listAt(spec, 'routes').flatMap((route) => [
      ...listAt(route, 'services').flatMap((one) => to('Service', one)),
      ...listAt(route, 'middlewares').flatMap((one) => to('Middleware', one)),
    ]),
  HTTPProxy: ({ spec }, to) =>
    listAt(spec, 'routes').flatMap((route) => listAt(route, 'services').flatMap((one) => to('Service', one))),
  VirtualService: ({ spec }, to) =>
    ['http', 'tcp', 'tls']
      .flatMap((protocol) => listAt(spec, protocol))
      .flatMap((rule) => listAt(rule, 'route'))
      .flatMap((one) => to('Service', serviceAt(valueAt(one, 'destination')))),
  MutatingWebhookConfiguration: ofWebhooks,
  ValidatingWebhookConfiguration: ofWebhooks,
  APIService: ({ spec }, to) => to('Service', valueAt(spec, 'service')),
  Certificate: ({ spec }, to) => to('Issuer', valueAt(spec, 'issuerRef')),
  ExternalSecret: ({ spec }, to) => to('SecretStore', valueAt(spec, 'secretStoreRef')),
  Kustomization: ofFluxObject,
  HelmRelease: ofFluxObject,
  Application: ({ spec }, to) => to('AppProject', { name: stringAt(spec, 'project') }),
  Deployment: ofPod,
  DaemonSet: ofPod,
  CronJob: ofPod,
  HorizontalPodAutoscaler: ofAutoscaler,
  ScaledObject: (scaler, to) => [
    ...ofAutoscaler(scaler, to),
    ...listAt(scaler, 'spec', 'triggers').flatMap((one) =>
      to('TriggerAuthentication', valueAt(one, 'authenticationRef')),
    ),
  ],
  RoleBinding: ofBinding,
  ClusterRoleBinding: ofBinding,
  StatefulSet: (set, to) => [
    ...to('Service', { name: stringAt(set, 'spec', 'serviceName') }),
    ...listAt(set, 'spec', 'volumeClaimTemplates').flatMap((claim) =>
      to('StorageClass', { name: stringAt(claim, 'spec', 'storageClassName') }),
    ),
    ...ofPod(set, to),
  ],
  Rollout: ({ spec }, to) => to('Deployment', valueAt(spec, 'workloadRef')),
  Canary: ({ spec }, to) => to('Deployment', valueAt(spec, 'targetRef')),
};

export const LINKING_KINDS = Object.keys(FINDERS);

export function linksOf(object: KubeObject): Link[] {
  const find = Object.hasOwn(FINDERS, object.kind) ? FINDERS[object.kind] : undefined;
  return (
    find?.(object, (usualKind, reference) => {
      const [kind = usualKind, name] = [stringAt(reference, 'kind'), stringAt(reference, 'name')];
      const namespace = CLUSTER_WIDE.test(kind)
        ? null
        : (stringAt(reference, 'namespace') ?? refOf(object).namespace);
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

import {
  type Change,
  each,
  type EffectName,
  type Fields,
  type KindEffects,
  kinds,
  STEERED,
  uniform,
} from './effect.ts';

const TRAEFIK = 'IngressRoute IngressRouteTCP IngressRouteUDP Middleware TLSOption';

/** An operator reads it, and neither makes pods for it nor keeps data by it. */
const HARMLESS = uniform('config');

// A token file is read from the scraper's own disk, and sent to whatever is scraped.
const ENDPOINTS: Fields = { bearerTokenFile: 'access', '*': 'config' };
const SCRAPED = uniform('config', {
  fields: { spec: { endpoints: ENDPOINTS, podMetricsEndpoints: ENDPOINTS, '*': 'config' } },
  create: undefined,
});

/** Its operator writes a Secret, which may go with it. */
const makesSecret = (spec: Record<string, Fields>): KindEffects =>
  uniform('access', { fields: { spec: { ...spec, '*': 'access' } }, delete: 'unknown', create: undefined });

/** Its operator runs pods that keep data. */
const DATA_STORE: KindEffects = {
  fields: 'unknown',
  create: 'unknown',
  delete: 'data',
  metadataReaders: 'operator',
  isDataStore: true,
};

/** A lower limit makes the brokers delete messages. Without one, the brokers' own default holds. */
function retention({ from, to }: Change): EffectName {
  if (from === undefined || to === undefined) return 'risksData';
  const [old, next] = [Number(from), Number(to)];
  if (Number.isNaN(old) || Number.isNaN(next)) return 'risksData';
  return next >= 0 && (old < 0 || next < old) ? 'losesData' : 'config';
}

/** Common custom resources. The objects of Argo CD and Flux have a table of their own. */
export const CUSTOM: Record<string, KindEffects> = {
  ...kinds('monitoring.coreos.com', 'PrometheusRule AlertmanagerConfig Probe ScrapeConfig', HARMLESS),
  ...kinds('monitoring.coreos.com', 'ServiceMonitor PodMonitor', SCRAPED),
  ...kinds('monitoring.rhobs', 'ServiceMonitor PodMonitor', SCRAPED),
  ...kinds('monitoring.rhobs', 'PrometheusRule', HARMLESS),
  ...kinds('operator.victoriametrics.com', 'VMServiceScrape VMPodScrape', SCRAPED),
  ...kinds('operator.victoriametrics.com', 'VMRule VMProbe VMAlertmanagerConfig', HARMLESS),
  ...kinds('monitoring.googleapis.com', 'PodMonitoring ClusterPodMonitoring Rules ClusterRules', HARMLESS),
  ...kinds('sloth.slok.dev', 'PrometheusServiceLevel', HARMLESS),
  ...kinds('pyrra.dev', 'ServiceLevelObjective', HARMLESS),
  ...kinds(
    'grafana.integreatly.org',
    'GrafanaDashboard GrafanaDatasource GrafanaAlertRuleGroup GrafanaContactPoint GrafanaNotificationPolicy',
    // Grafana is restarted to install a plug-in.
    uniform('config', { fields: { spec: { plugins: 'movesPods', '*': 'config' } }, create: undefined }),
  ),
  'integreatly.org/GrafanaDashboard': HARMLESS,
  ...kinds('console.openshift.io', 'ConsoleLink ConsoleNotification', HARMLESS),

  'keda.sh/ScaledObject': uniform('scale'),
  ...kinds('keda.sh', 'TriggerAuthentication ClusterTriggerAuthentication', uniform('access')),
  'autoscaling.k8s.io/VerticalPodAutoscaler': uniform('movesPods'),

  'external-secrets.io/ExternalSecret': makesSecret(each('refreshInterval refreshPolicy', 'config')),
  'bitnami.com/SealedSecret': makesSecret(each('encryptedData template', 'config')),
  'cert-manager.io/Certificate': makesSecret(
    each('duration renewBefore renewBeforePercentage revisionHistoryLimit', 'config'),
  ),
  'ricoberger.de/VaultSecret': makesSecret({}),
  'onepassword.com/OnePasswordItem': makesSecret({}),
  'kafka.strimzi.io/KafkaUser': makesSecret({}),
  ...kinds('external-secrets.io', 'SecretStore ClusterSecretStore', uniform('access')),
  ...kinds('cert-manager.io', 'Issuer ClusterIssuer', uniform('access')),
  'secrets-store.csi.x-k8s.io/SecretProviderClass': uniform('access'),
  ...kinds('aadpodidentity.k8s.io', 'AzureIdentity AzureIdentityBinding', uniform('access')),
  'user.openshift.io/Group': uniform('access'),
  'security.openshift.io/SecurityContextConstraints': uniform('access'),

  ...kinds(
    'gateway.networking.k8s.io',
    'HTTPRoute GRPCRoute TLSRoute TCPRoute UDPRoute ReferenceGrant BackendTLSPolicy',
    uniform('network', STEERED),
  ),
  // Many implementations run a proxy for each Gateway.
  'gateway.networking.k8s.io/Gateway': uniform('movesPods', {
    ...STEERED,
    fields: { spec: { listeners: 'network', addresses: 'network', '*': 'movesPods' } },
  }),
  ...kinds(
    'gateway.envoyproxy.io',
    'BackendTrafficPolicy ClientTrafficPolicy SecurityPolicy',
    uniform('network'),
  ),
  ...kinds(
    'networking.istio.io',
    'VirtualService DestinationRule Gateway ServiceEntry Sidecar EnvoyFilter',
    uniform('network', STEERED),
  ),
  ...kinds(
    'security.istio.io',
    'AuthorizationPolicy PeerAuthentication RequestAuthentication',
    uniform('network'),
  ),
  ...kinds(
    'cilium.io',
    `CiliumNetworkPolicy CiliumClusterwideNetworkPolicy CiliumLoadBalancerIPPool CiliumL2AnnouncementPolicy
     CiliumBGPAdvertisement CiliumBGPClusterConfig CiliumBGPPeerConfig`,
    uniform('network'),
  ),
  ...kinds('traefik.io', TRAEFIK, uniform('network', STEERED)),
  ...kinds('traefik.containo.us', TRAEFIK, uniform('network', STEERED)),
  'route.openshift.io/Route': uniform('network', STEERED),
  'projectcontour.io/HTTPProxy': uniform('network', STEERED),
  'externaldns.k8s.io/DNSEndpoint': uniform('network'),
  'cloud.google.com/BackendConfig': uniform('network'),
  ...kinds('networking.gke.io', 'FrontendConfig ManagedCertificate', uniform('network')),
  ...kinds('metallb.io', 'IPAddressPool L2Advertisement BGPAdvertisement BGPPeer', uniform('network')),

  // These describe later runs, and start none.
  ...kinds('tekton.dev', 'Task Pipeline StepAction', uniform('controller')),
  ...kinds(
    'argoproj.io',
    'WorkflowTemplate ClusterWorkflowTemplate AnalysisTemplate ClusterAnalysisTemplate',
    uniform('controller'),
  ),
  ...kinds('kueue.x-k8s.io', 'ResourceFlavor LocalQueue WorkloadPriorityClass', uniform('scheduling')),

  'snapshot.storage.k8s.io/VolumeSnapshotClass': uniform('storage'),
  ...kinds(
    'snapshot.storage.k8s.io',
    'VolumeSnapshot VolumeSnapshotContent',
    uniform('storage', { delete: 'data' }),
  ),
  'objectbucket.io/ObjectBucketClaim': uniform('storage', { fields: 'unknown', delete: 'data' }),
  'kafka.strimzi.io/KafkaTopic': {
    fields: {
      spec: {
        config: {
          ...each<Fields>('retention.ms retention.bytes', retention),
          ...each<Fields>('max.message.bytes min.insync.replicas compression.type', 'config'),
          '*': 'risksData',
        },
        ...each<Fields>('partitions replicas topicName', 'risksData'),
      },
    },
    create: 'storage',
    delete: 'data',
    metadataReaders: 'operator',
  },
};

const DATA_STORES =
  /^(?:postgresql\.cnpg\.io\/Cluster|acid\.zalan\.do\/postgresql|postgres-operator\.crunchydata\.com\/PostgresCluster|\w+\.percona\.com\/Percona\w+(?:Cluster|DB|SQL)|mysql\.oracle\.com\/InnoDBCluster|k8s\.mariadb\.com\/MariaDB|mongodbcommunity\.mongodb\.com\/\w+|elasticsearch\.k8s\.elastic\.co\/\w+|kafka\.strimzi\.io\/Kafka(?:NodePool)?|rabbitmq\.com\/RabbitmqCluster|clickhouse\.altinity\.com\/\w+|crdb\.cockroachlabs\.com\/\w+|(?:rds|sql|dynamodb|database|dbfor\w+)\..*\/\w*(?:Instance|Cluster|Table|Server))$/;

/** The row of an operator's database, where a `group/Kind` is one. */
export function dataStoreRow(groupKind: string): KindEffects | undefined {
  return DATA_STORES.test(groupKind) ? DATA_STORE : undefined;
}

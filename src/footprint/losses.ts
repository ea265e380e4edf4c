import { listAt, numberAt, stringAt, valueAt } from '../util/json.ts';
import { describeObject, groupKindOf, isCustomResource, type KubeObject, refOf } from '../kube/object.ts';
import type { ObjectEvidence } from '../model/observation.ts';
import { parseQuantity } from '../kube/quantity.ts';
import { count } from '../util/words.ts';
import { containersOf, podTemplateOf } from '../kube/workload.ts';
import { AUTOSCALER_KIND_NAMES, type RelatedObjects } from '../kube/related-objects.ts';
import { rangeOf, scaleTargetOf } from './workload-size.ts';

/** Something that reverting the commit does not bring back. */
export interface Loss {
  /** `data` is gone for good; `unknown` may be. */
  weight: 'data' | 'permanent' | 'disruptive' | 'unknown';
  text: string;
}

const DATABASE_KINDS =
  /^(?:postgresql\.cnpg\.io\/Cluster|acid\.zalan\.do\/postgresql|postgres-operator\.crunchydata\.com\/PostgresCluster|\w+\.percona\.com\/Percona\w+(?:Cluster|DB|SQL)|mysql\.oracle\.com\/InnoDBCluster|k8s\.mariadb\.com\/MariaDB|mongodbcommunity\.mongodb\.com\/\w+|elasticsearch\.k8s\.elastic\.co\/\w+|kafka\.strimzi\.io\/Kafka|clickhouse\.altinity\.com\/\w+|crdb\.cockroachlabs\.com\/\w+|(?:rds|sql|dynamodb|database)\..*\/\w*(?:Instance|Cluster|Table))$/;
const DATABASE_IMAGES =
  /(?:^|\/)(?:postgres(?:ql)?|postgis|timescaledb|mysql|mariadb|percona[\w-]*|mongo(?:db)?|cassandra|scylla|cockroach|clickhouse-server|elasticsearch|opensearch|mssql\/server)(?:[:@]|$)/;

export function isDatabase(object: KubeObject): boolean {
  if (DATABASE_KINDS.test(groupKindOf(object))) return true;
  const hasStorage =
    listAt(object, 'spec', 'volumeClaimTemplates').length > 0 ||
    JSON.stringify(valueAt(podTemplateOf(object), 'spec', 'volumes') ?? '').includes('claimName');
  return (
    hasStorage &&
    object.kind !== 'Job' &&
    object.kind !== 'CronJob' &&
    containersOf(podTemplateOf(object)).some(
      ({ image, path }) => path[1] === 'containers' && DATABASE_IMAGES.test(image ?? ''),
    )
  );
}

/** What is lost by one change to an object that really leaves the cluster, or stays in it. */
export function lossesOf(seen: ObjectEvidence, related: RelatedObjects): Loss[] {
  const { object, before, after, live, contents, isReplaced } = seen;
  const now = live === undefined ? before : (live ?? undefined);
  const what = describeObject(refOf(object));
  const runs: Loss[] =
    object.kind === 'Job' && after && (!now || isReplaced)
      ? [
          {
            weight: 'disruptive',
            text: `${what} runs${now ? ' again' : ''}, and a revert does not undo what it did`,
          },
        ]
      : [];
  if (after && AUTOSCALER_KIND_NAMES.includes(after.kind)) return lossesOfBounds(after, related);
  if (!now) return runs;
  if (after && !isReplaced) return lossesInPlace(seen, now, after);
  const unseen: Loss[] =
    contents === null ? [{ weight: 'unknown', text: `what goes with ${what} may not be listed` }] : [];
  return [
    ...lossesOfDeleting(now, related),
    ...(contents ?? [])
      .flatMap((inner) => lossesOfDeleting(inner, related))
      .filter(({ weight }) => weight === 'data'),
    ...unseen,
    ...runs,
  ];
}

function lossesOfDeleting(object: KubeObject, related: RelatedObjects): Loss[] {
  const what = describeObject(refOf(object));
  switch (object.kind) {
    case 'PersistentVolumeClaim':
    case 'PersistentVolume': {
      const volume =
        object.kind === 'PersistentVolume'
          ? object
          : related.before.get('PersistentVolume', null, stringAt(object, 'spec', 'volumeName') ?? '');
      const policy = stringAt(volume, 'spec', 'persistentVolumeReclaimPolicy');
      if (policy === 'Retain')
        return [
          {
            weight: 'disruptive',
            text: `the volume of ${what} is retained, and must be bound again by hand`,
          },
        ];
      return [{ weight: 'data', text: `the data of ${what} (reclaim policy ${policy ?? 'not known'})` }];
    }
    case 'Namespace':
      return [{ weight: 'data', text: `everything in ${what}, its Secrets included` }];
    case 'CustomResourceDefinition':
      return [{ weight: 'data', text: `every object of ${what}` }];
    case 'VolumeSnapshot':
    case 'VolumeSnapshotContent':
      return [{ weight: 'data', text: `the data of ${what}` }];
    case 'Gateway':
      return [{ weight: 'disruptive', text: `the address of ${what}` }];
    case 'Service':
      return stringAt(object, 'spec', 'clusterIP') === 'None' ? [] : [addressLoss(object, what)];
    case 'StatefulSet':
      return deletesClaims(object, 'whenDeleted')
        ? [{ weight: 'data', text: `the claims of ${what}, which it deletes with itself` }]
        : [];
    default:
      if (DATABASE_KINDS.test(groupKindOf(object))) return [{ weight: 'data', text: `the data of ${what}` }];
      return isCustomResource(object) &&
        !podTemplateOf(object) &&
        !/fluxcd|argoproj|keda/.test(object.apiVersion)
        ? [{ weight: 'unknown', text: `what the operator of ${what} deletes with it is not known` }]
        : [];
  }
}

function lossesOfShrinking(set: KubeObject, from: number, to: number): Loss[] {
  if (set.kind !== 'StatefulSet' || to >= from || !deletesClaims(set, 'whenScaled')) return [];
  const text = `the claims of ${count(from - to, 'pod')} of ${describeObject(refOf(set))}, which it deletes as it shrinks`;
  return [{ weight: 'data', text }];
}

function lossesOfBounds(autoscaler: KubeObject, related: RelatedObjects): Loss[] {
  const { kind, name } = scaleTargetOf(autoscaler);
  const { namespace, name: ownName } = refOf(autoscaler);
  const set = related.after.get(kind, namespace, name);
  const old = related.before.get(autoscaler.kind, namespace, ownName);
  // With no count to go by, it may be as large as it was allowed to be.
  const present = countOf(set) ?? (old ? rangeOf(old).max : 1);
  return set ? lossesOfShrinking(set, present, rangeOf(autoscaler).max) : [];
}

function countOf(workload: KubeObject | undefined): number | undefined {
  return numberAt(workload, 'spec', 'replicas');
}

function lossesInPlace({ before, applied }: ObjectEvidence, now: KubeObject, after: KubeObject): Loss[] {
  const what = describeObject(refOf(now));
  if (now.kind === 'StatefulSet') {
    // Taking `replicas` out of Git resets the count to 1.
    const next = countOf(applied ?? after) ?? (countOf(before) === undefined ? Infinity : 1);
    return lossesOfShrinking(after, countOf(now) ?? 1, next);
  }
  const size = (claim: KubeObject): number =>
    parseQuantity(valueAt(claim, 'spec', 'resources', 'requests', 'storage')) ?? 0;
  if (now.kind === 'PersistentVolumeClaim' && size(after) > size(now))
    return [{ weight: 'permanent', text: `${what} grows, and a claim cannot shrink again` }];
  const [was, is] = [now, after].map((service) => stringAt(service, 'spec', 'type') ?? 'ClusterIP');
  return now.kind === 'Service' && was !== is && (was === 'LoadBalancer' || is === 'ExternalName')
    ? [addressLoss(now, what)]
    : [];
}

function addressLoss(service: KubeObject, what: string): Loss {
  const isPublic = stringAt(service, 'spec', 'type') === 'LoadBalancer';
  return { weight: 'disruptive', text: `the ${isPublic ? "load balancer's" : 'cluster'} address of ${what}` };
}

function deletesClaims(set: KubeObject, when: string): boolean {
  return (
    listAt(set, 'spec', 'volumeClaimTemplates').length > 0 &&
    stringAt(set, 'spec', 'persistentVolumeClaimRetentionPolicy', when) === 'Delete'
  );
}

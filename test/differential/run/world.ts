import { join } from 'node:path';
import { APPLICATIONS } from '../../../lab/argo/application.ts';
import { startArgoCd } from '../../../lab/argocd.ts';
import { addNode } from '../../../lab/kubernetes/kubelet.ts';
import { assemble } from '../../../lab/process/parts.ts';
import { define, definition, startLab } from '../../cluster/support/lab.ts';
import { readSchemas } from '../generate/any-field.ts';
import { allowHoldingAutoscalers } from './autoscalers.ts';
import { collectionOf, KINDS } from './snapshot.ts';
import { watchCollections } from './watch.ts';

const HEALTHY = 'return { status = "Healthy" }';

/** One cluster and one Argo CD for all scenarios. */
export const startWorld = () =>
  assemble(async (own) => {
    const cluster = own(await startLab());
    const { api, dir } = cluster;
    // Each scenario has a repository on disk, so Argo CD never asks for this one.
    own(await startArgoCd(join(dir, 'argocd'), cluster, 'http://127.0.0.1/unused.git'));
    // There are no metrics and no load balancer here, and a sync would wait for both.
    await api.patch('/api/v1/namespaces/argocd/configmaps/argocd-cm', {
      data: {
        'resource.customizations.health.autoscaling_HorizontalPodAutoscaler': HEALTHY,
        'resource.customizations.health.Service': HEALTHY,
      },
    });
    await define(cluster, definition('helm.toolkit.fluxcd.io', 'HelmRelease', 'v2'));
    await allowHoldingAutoscalers(api);
    cluster.kubelet.completeJobs();
    for (const name of ['node-1', 'node-2']) await addNode(api, name);
    cluster.kubelet.scheduleOn('node-1');

    const paths = [...KINDS.map((kind) => collectionOf(kind)), APPLICATIONS, '/api/v1/events'];
    const watch = own(watchCollections(api, paths));
    return { ...cluster, watch, schemas: await readSchemas(api) };
  });

/** Stands in for a storage driver, by making a volume for each claim of the namespace. */
export function provideVolumes({ api, watch }, namespace: string) {
  watch.events.on(namespace, (type, { kind, metadata: { name, uid, deletionTimestamp }, spec }) => {
    if (kind !== 'PersistentVolumeClaim') return;
    // A deleted claim lingers until its last pod goes, and its data is lost either way.
    if (deletionTimestamp && type !== 'DELETED')
      api
        .patch(`${collectionOf(kind, namespace)}/${name}`, { metadata: { uid, finalizers: null } })
        .catch(() => {});
    if (type !== 'ADDED') return;
    const volume = {
      capacity: spec.resources.requests,
      accessModes: spec.accessModes,
      volumeMode: spec.volumeMode,
      storageClassName: spec.storageClassName,
      persistentVolumeReclaimPolicy: 'Delete',
      claimRef: { namespace, name, uid },
      csi: { driver: 'lab.test', volumeHandle: uid },
    };
    // A watch that starts again shows a claim twice.
    api
      .create('/api/v1/persistentvolumes', { metadata: { name: `pvc-${uid}` }, spec: volume })
      .catch(() => {});
  });
}

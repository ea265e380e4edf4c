import { parseImage } from '../../kube/image.ts';
import { containersOf, podTemplateOf } from '../../kube/workload.ts';
import type { Target } from '../../model/target.ts';
import type { Catalog } from '../catalog.ts';

/** Since 1.9.4, an entry in a Kustomization's `images` sets only the fields that it has. Before, it replaced the entry. */
export async function mergesImages(target: Target, catalog: Catalog): Promise<boolean> {
  const wanted = { kind: 'Deployment', namespace: 'flux-system', name: 'kustomize-controller' };
  const controller = (await catalog.find(wanted, target.destination))?.object;
  const [container] = containersOf(controller && podTemplateOf(controller));
  const version = /\d+\.\d+\.\d+/.exec(parseImage(container?.image ?? '').tag ?? '')?.[0];
  return version !== undefined && version.localeCompare('1.9.4', 'en', { numeric: true }) >= 0;
}

import { isDeepStrictEqual } from 'node:util';
import { type KubeObject, refOf } from '../kube/object.ts';
import { type RelatedObjects, WORKLOAD_KIND_NAMES } from '../kube/related-objects.ts';
import type { Operation } from '../model/observation.ts';
import { type JsonObject, objectAt, valueAt } from '../util/json.ts';
import { matchesLabels, podLabelsOf } from './selection.ts';

const OF_SERVICES = ['ServiceMonitor', 'VMServiceScrape'];
const OF_PODS = ['PodMonitor', 'VMPodScrape', 'PodMonitoring'];
export const MONITOR_KINDS = [...OF_SERVICES, ...OF_PODS];

function labelsOf(object: KubeObject): JsonObject {
  return object.kind === 'Service' ? (objectAt(object.metadata, 'labels') ?? {}) : podLabelsOf(object);
}

/** Whether a Service's labels change, or those of a workload's pods. */
export function changesSelectedLabels({ before, after }: Operation): boolean {
  return before !== undefined && after !== undefined && !isDeepStrictEqual(labelsOf(before), labelsOf(after));
}

/** The monitors beside an object that find it by its labels now, and will find nothing. */
export function blindedMonitors(operation: Operation, { after }: RelatedObjects): KubeObject[] {
  const { object, before } = operation;
  if (!before || !changesSelectedLabels(operation)) return [];
  const { namespace } = refOf(object);
  const [monitors, scraped] =
    object.kind === 'Service' ? [OF_SERVICES, ['Service']] : [OF_PODS, WORKLOAD_KIND_NAMES];
  return after.list(monitors, namespace).filter(({ spec }) => {
    const finds = (one: KubeObject): boolean => matchesLabels(valueAt(spec, 'selector'), labelsOf(one));
    return finds(before) && !after.list(scraped, namespace).some(finds);
  });
}

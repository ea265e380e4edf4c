import { ProvisoError } from '../util/errors.ts';
import { isObject, type JsonObject, objectAt, stringAt } from '../util/json.ts';
import { annotationOf, groupVersionOf, type KubeObject, refOf } from '../kube/object.ts';
import { LAST_APPLIED } from '../redact/redact.ts';
import type { Controller } from '../model/target.ts';
import type { ApplyOptions } from '../sync/model.ts';
import { type Cluster, pathOf, type Resource } from './cluster.ts';
import { patchSchemaOf } from './patch-schema.ts';
import { threeWayPatch } from './three-way.ts';
import type { ApiRequest } from './transport.ts';

export interface Application {
  resource: Resource;
  desired: KubeObject;
  /** What Git had before, which is what Helm remembers. */
  previous: KubeObject | undefined;
  live: KubeObject | undefined;
  controller: Controller | null;
  options: ApplyOptions;
}

const TRACKING_ID = 'argocd.argoproj.io/tracking-id';
const INSTANCE_LABEL = 'app.kubernetes.io/instance';

/**
 * The request that the controller will send. The way matters: a server-side apply does not remove a
 * field from an object that was applied client-side, nor from one that another manager owns.
 */
export async function applyRequest(cluster: Cluster, application: Application): Promise<ApiRequest> {
  const { resource, live, options } = application;
  const isHelm = options.method === 'helm';
  const lastApplied = isHelm ? application.previous : lastAppliedOf(live);
  const desired = withTracking(application, lastApplied);
  const query = { fieldManager: options.manager, fieldValidation: options.validation };
  const path = pathOf(resource, desired);
  const create = (body: JsonObject): ApiRequest => ({
    method: 'POST',
    path: resource.collectionIn(refOf(desired).namespace),
    query,
    body,
  });

  if (stringAt(desired.metadata, 'name') === undefined) return create(desired);
  if (options.method === 'replace') {
    if (!live) return create(desired);
    const metadata = { ...desired.metadata, resourceVersion: live.metadata.resourceVersion };
    return { method: 'PUT', path, query, body: { ...desired, metadata } };
  }
  if (options.method === 'server-side') {
    return {
      method: 'PATCH',
      path,
      query: { ...query, force: 'true' },
      body: desired,
      contentType: 'application/apply-patch+yaml',
    };
  }
  const annotated = isHelm
    ? desired
    : withMetadata(desired, 'annotations', LAST_APPLIED, `${JSON.stringify(desired)}\n`);
  if (!live) return create(annotated);
  const openApi = await cluster.openApi(desired.apiVersion);
  const schema =
    openApi && patchSchemaOf(openApi, { ...groupVersionOf(desired.apiVersion), kind: desired.kind });
  // Helm patches a custom resource from its old manifest to its new one, and so leaves drift in it alone.
  const current = isHelm && !schema && application.previous ? application.previous : live;
  const body = threeWayPatch({ lastApplied, desired: annotated, live: current, schema });
  return {
    method: 'PATCH',
    path,
    query,
    body,
    contentType: `application/${schema ? 'strategic-' : ''}merge-patch+json`,
  };
}

/** A controller marks what it applies, and a dry-run without the marks would look like their removal. */
function withTracking(
  { desired, live, controller }: Application,
  lastApplied: JsonObject | undefined,
): KubeObject {
  if (controller && controller.kind !== 'Application') {
    const group = `${controller.kind === 'HelmRelease' ? 'helm' : 'kustomize'}.toolkit.fluxcd.io`;
    return withMetadata(
      withMetadata(desired, 'labels', `${group}/name`, controller.name),
      'labels',
      `${group}/namespace`,
      controller.namespace,
    );
  }
  const { namespace, name } = refOf(desired);
  const fresh =
    controller &&
    !live &&
    `${controller.name}:${groupVersionOf(desired.apiVersion).group}/${desired.kind}:${namespace ?? ''}/${name}`;
  const id = annotationOf(live, TRACKING_ID) ?? fresh;
  const tracked = id ? withMetadata(desired, 'annotations', TRACKING_ID, id) : desired;
  const instance = stringAt(lastApplied, 'metadata', 'labels', INSTANCE_LABEL);
  return !id && controller && instance === controller.name
    ? withMetadata(tracked, 'labels', INSTANCE_LABEL, instance)
    : tracked;
}

function withMetadata(
  object: KubeObject,
  map: 'labels' | 'annotations',
  key: string,
  value: string,
): KubeObject {
  return {
    ...object,
    metadata: { ...object.metadata, [map]: { ...objectAt(object.metadata, map), [key]: value } },
  };
}

function lastAppliedOf(live: KubeObject | undefined): JsonObject | undefined {
  try {
    const parsed: unknown = JSON.parse(annotationOf(live, LAST_APPLIED) || 'null');
    return isObject(parsed) ? parsed : undefined;
  } catch {
    throw new ProvisoError('unavailable', 'its last-applied annotation in the cluster is not valid JSON');
  }
}

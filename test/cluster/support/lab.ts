import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { startCluster } from '../../../lab/cluster.ts';
import { assemble, ownTempFolder } from '../../../lab/process/parts.ts';
import { check } from '../../support/engine.ts';
import { eventually } from '../../support/github.ts';
import { application, object, yaml } from '../../support/manifests.ts';
import { workTree } from '../../support/repo.ts';
import { createAsKubectl, deploymentRolledOut } from './apply.ts';

export const startLab = () =>
  assemble(async (own) => {
    const dir = ownTempFolder(own, 'proviso-test-');
    return { ...own(await startCluster(dir)), dir };
  });

/** One cluster for a file. The result gives each test a namespace and a repository of its own. */
export function useCluster(prepare = async (_cluster) => {}) {
  let cluster;
  let made = 0;
  beforeAll(async () => prepare((cluster = await startLab())));
  afterAll(() => cluster?.stop());
  return async () => {
    const namespace = `case-${++made}`;
    await cluster.api.create('/api/v1/namespaces', { metadata: { name: namespace } });
    const account = `/api/v1/namespaces/${namespace}/serviceaccounts/default`;
    await eventually(async () => expect(await cluster.api.succeeds(account)).toBe(true));
    return placeIn(cluster, namespace);
  };
}

function placeIn(cluster, namespace) {
  const repo = workTree(mkdtempSync(join(cluster.dir, 'repo-')));
  repo.git('init', '--quiet', '--initial-branch=main');
  // The shared builders put everything in `shop`.
  const text = (objects) => yaml(...objects).replaceAll(/(?<=(?:namespace|name): )shop$/gm, namespace);
  const files = (objects) => ({ 'app/all.yaml': `# The application\n${text(objects)}` });
  const kubectl = (...args) => cluster.kubectl(['-n', namespace, ...args]);
  const send = async (args, objects) =>
    objects.length > 0 && cluster.kubectl([...args, '-f', '-'], text(objects));
  const parsed = (objects) => parseAllDocuments(text(objects)).map((document) => document.toJS());
  const apply = async (objects, ...flags) =>
    objects.length > 0 &&
    ((flags.length === 0 && (await createAsKubectl(cluster.api, parsed(objects)))) ||
      send(['apply', ...flags], objects));
  const commit = (objects, more = {}) => repo.commit({ ...files(objects), ...more });
  const ci = { kubeconfig: cluster.kubeconfigs.ci };
  return {
    cluster,
    namespace,
    repo,
    ci,
    admin: { kubeconfig: cluster.kubeconfigs.admin },
    text,
    kubectl,
    send,
    apply,
    commit,
    /** In Git and in the cluster, with every rollout finished. */
    async deploy(objects, more = {}, ...flags) {
      await apply(objects, ...flags);
      const rolling = objects.filter(({ apiVersion }) => apiVersion === 'apps/v1');
      const isQuick = ({ kind, metadata }) => kind === 'Deployment' && metadata.namespace;
      await send(
        ['rollout', 'status'],
        rolling.filter((one) => !isQuick(one)),
      );
      for (const one of parsed(rolling.filter(isQuick))) await deploymentRolledOut(cluster.api, one);
      commit(objects, more);
    },
    check: (objects, more = {}, access = ci) => check(repo, { ...files(objects), ...more }, access),
  };
}

export const AS_FLUX = ['--server-side', '--force-conflicts', '--field-manager=kustomize-controller'];

export const argo = (spec = {}) => application('shop', { path: 'app' }, spec);

export const flux = (spec = {}) =>
  object(
    'Kustomization',
    'shop',
    {
      spec: {
        path: './app',
        prune: true,
        sourceRef: { kind: 'GitRepository', name: 'flux-system' },
        ...spec,
      },
    },
    'flux-system',
    'kustomize.toolkit.fluxcd.io/v1',
  );

export function definition(group, kind, version = 'v1', schema?) {
  const plural = `${kind.toLowerCase()}s`;
  const openAPIV3Schema = { type: 'object', ...(schema ?? { 'x-kubernetes-preserve-unknown-fields': true }) };
  const versions = [{ name: version, served: true, storage: true, schema: { openAPIV3Schema } }];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${group}`,
      ...(group.endsWith('.k8s.io') && { annotations: { 'api-approved.kubernetes.io': 'unapproved' } }),
    },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  };
}

export async function define(cluster, ...definitions) {
  await cluster.kubectl(['apply', '-f', '-'], yaml(...definitions));
  await eventually(() => cluster.kubectl(['get', definitions.map(({ metadata }) => metadata.name).join()]));
}

export const reasons = (entries) => entries.map(({ reason }) => reason);

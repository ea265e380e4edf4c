import type { LabCluster } from '../../lab/cluster.ts';
import { type Deployment, isRolledOut } from '../../lab/kubernetes/deployments.ts';
import { runCommand } from '../../lab/process/command.ts';
import { waitFor } from '../../lab/wait.ts';
import { merged } from '../../src/util/json-edit.ts';
import { isKubeObject, refOf } from '../../src/kube/object.ts';
import { looksNamespaced, placed } from '../../src/kube/namespacing.ts';
import { parseYaml } from '../../src/yaml/parse.ts';
import type { Controller } from './repositories.ts';

interface Deployed {
  objects: number;
  /** Of its Deployments. */
  first: { namespace: string; name: string } | undefined;
}

/** Applies a kustomization as its controller would, and waits until its pods run. Flux's is named as the namespace. */
export async function deploy(
  cluster: LabCluster,
  folder: string,
  namespace: string,
  controller: Controller,
): Promise<Deployed> {
  const labels = {
    'kustomize.toolkit.fluxcd.io/name': namespace,
    'kustomize.toolkit.fluxcd.io/namespace': 'flux-system',
  };
  const objects = parseYaml(await runCommand('kustomize', ['build', '.'], { dir: folder }), folder)
    .map(({ value }) => value)
    .filter(isKubeObject)
    .map((object) => placed(object, looksNamespaced(object), namespace));
  const items = [
    ...[...new Set(objects.flatMap((object) => refOf(object).namespace ?? []))].map((name) => ({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name },
    })),
    ...objects.map((object) => (controller === 'Flux' ? merged(object, { metadata: { labels } }) : object)),
  ];
  const manner = controller === 'Flux' ? ['--server-side', '--field-manager=kustomize-controller'] : [];
  await cluster.kubectl(
    ['apply', ...manner, '-f', '-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  );
  const deployments = objects
    .filter(({ kind }) => kind === 'Deployment')
    .map(refOf)
    .map((ref) => ({ name: ref.name, namespace: ref.namespace ?? namespace }));
  for (const one of deployments) {
    const path = `/apis/apps/v1/namespaces/${one.namespace}/deployments/${one.name}`;
    await waitFor(`${one.name} to run`, async () => isRolledOut(await cluster.api.get<Deployment>(path)));
  }
  return { objects: objects.length, first: deployments[0] };
}

/** `flux diff` reads its Kustomization from the cluster. */
export async function installFluxKinds(cluster: LabCluster, dir: string): Promise<void> {
  const all = await runCommand('flux', ['install', '--export', '--components=kustomize-controller'], { dir });
  const definitions = all.split(/^---\n/m).filter((text) => /^kind: CustomResourceDefinition$/m.test(text));
  await cluster.kubectl(['apply', '--server-side', '-f', '-'], definitions.join('---\n'));
  await cluster.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
  await cluster.kubectl(['create', 'namespace', 'flux-system']);
}

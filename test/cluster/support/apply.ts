import { expect } from 'vitest';
import { isRolledOut } from '../../../lab/kubernetes/deployments.ts';
import { eventually } from '../../support/github.ts';

// Starting kubectl costs as much as a hundred requests. These make the same requests, where those are simple.

const pathOf = async (api, { apiVersion, kind, metadata }) => {
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  const { resources } = await api.get(root);
  const { name, namespaced } = resources.find((one) => one.kind === kind && !one.name.includes('/'));
  return `${root}${namespaced ? `/namespaces/${metadata.namespace}` : ''}/${name}`;
};

/** Does what `kubectl apply` does if none of the objects exists yet. Gives false, and does nothing, otherwise. */
export async function createAsKubectl(api, objects) {
  const paths = await Promise.all(objects.map((object) => pathOf(api, object).catch(() => undefined)));
  for (const [index, path] of paths.entries())
    if (
      !path ||
      path.includes('/undefined/') ||
      (await api.succeeds(`${path}/${objects[index].metadata.name}`))
    )
      return false;
  const failures: string[] = [];
  for (const [index, object] of objects.entries()) {
    const withAnnotations = (more) => ({
      ...object,
      metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...more } },
    });
    const lastApplied = `${JSON.stringify(withAnnotations({}))}\n`;
    await api
      .create(
        `${paths[index]}?fieldManager=kubectl-client-side-apply&fieldValidation=Strict`,
        withAnnotations({ 'kubectl.kubernetes.io/last-applied-configuration': lastApplied }),
      )
      .catch((error) => failures.push(error.message));
  }
  if (failures.length > 0) throw new Error(failures.join('\n'));
  return true;
}

/** Waits as `kubectl rollout status` does for a Deployment. */
export async function deploymentRolledOut(api, { metadata }) {
  const path = `/apis/apps/v1/namespaces/${metadata.namespace}/deployments/${metadata.name}`;
  await eventually(async () => expect(isRolledOut(await api.get(path))).toBe(true));
}

import { nodesOf } from '../model/json-edit.ts';
import { type Json, listAt, objectAt, stringAt, valueAt } from '../model/json.ts';
import { containersOf } from '../model/workload.ts';

const ORDINARY_VOLUME_FIELDS =
  /^(?:name|configMap|secret|emptyDir|downwardAPI|projected|persistentVolumeClaim|ephemeral|image|hostPath)$/;
const CONTROL_PLANE = /^node-role\.kubernetes\.io\/(?:control-plane|master)$/;

/** Whether anything in a pod, a container or a volume reaches beyond what any pod may do. */
export function grantsPrivilege(value: Json | undefined): boolean {
  return nodesOf(value).some(([path, setting]) => {
    const [holder, key] = [path.at(-2), String(path.at(-1))];
    if (/^(?:privileged|host(?:Network|PID|IPC|Process)|allowPrivilegeEscalation)$/.test(key))
      return setting === true;
    if (holder === 'add' && path.at(-3) === 'capabilities') return setting !== 'NET_BIND_SERVICE';
    if (holder === 'seLinuxOptions') return key !== 'level';
    if (key === 'runAsUser') return setting === 0;
    if (key === 'runAsNonRoot') return setting === false;
    if (key === 'type' || key === 'procMount') return setting === 'Unconfined' || setting === 'Unmasked';
    const isSet = Array.isArray(setting) ? setting.length > 0 : Boolean(setting);
    return isSet && /^(?:hostPath|hostPort|sysctls|serviceAccountToken|runtimeClassName)$/.test(key);
  });
}

/** Ordinary fields that here give a pod a hold on a node: a mount of a host path, or a place among the system's own pods. */
export function nodeAccessOf(template: Json | undefined): string[] {
  const hostVolumes = listAt(template, 'spec', 'volumes')
    .filter((volume) => valueAt(volume, 'hostPath') !== undefined)
    .map((volume) => stringAt(volume, 'name'));
  const mounts = containersOf(template).flatMap(({ name, path }) =>
    listAt(template, ...path, 'volumeMounts')
      .filter((mount) => hostVolumes.includes(stringAt(mount, 'name')))
      .map((mount) => [name, mount]),
  );
  // One without a key tolerates every taint.
  const tolerations = listAt(template, 'spec', 'tolerations').filter((toleration) => {
    const key = stringAt(toleration, 'key');
    return !key || CONTROL_PLANE.test(key);
  });
  const priority = stringAt(template, 'spec', 'priorityClassName');
  return [
    ...mounts,
    ...tolerations,
    stringAt(template, 'spec', 'nodeName'),
    priority?.startsWith('system-') && priority,
  ]
    .filter(Boolean)
    .map((access) => JSON.stringify(access));
}

/** Volumes that reach storage or a driver directly, with no claim that an administrator could govern. */
export function foreignVolumesOf(template: Json | undefined): string[] {
  return listAt(template, 'spec', 'volumes')
    .filter((volume) => Object.keys(objectAt(volume) ?? {}).some((key) => !ORDINARY_VOLUME_FIELDS.test(key)))
    .map((volume) => JSON.stringify(volume));
}

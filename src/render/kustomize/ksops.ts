import { posix } from 'node:path';
import type { Entry } from '../../git/snapshot.ts';
import { isKubeObject, type KubeObject, refOf } from '../../kube/object.ts';
import type { Omission } from '../../model/remote.ts';
import { looksEncrypted } from '../../redact/redact.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { withValue } from '../../util/json-edit.ts';
import { type Json, type JsonObject, listAt, objectAt, stringAt, stringsAt } from '../../util/json.ts';
import { quoted } from '../../util/words.ts';
import { readYaml } from '../documents.ts';
import type { Inputs } from '../inputs.ts';

/** What KSOPS gives, as far as it can be told without the key. The objects stay encrypted. */
export interface EncryptedObjects {
  resources: KubeObject[];
  /** Those that merge into, or replace, an object of a base. */
  patches: KubeObject[];
  omissions: Omission[];
}

const [NEEDS_HASH, BEHAVIOR] = ['kustomize.config.k8s.io/needs-hash', 'kustomize.config.k8s.io/behavior'];
/** Kustomize's own mark for an object whose name gets a hash. It reads the public one only from a generator. */
const GETS_HASH = 'internal.config.kubernetes.io/needsHashSuffix';

export function isKsops(config: Json): config is JsonObject {
  return (
    stringAt(config, 'apiVersion')?.startsWith('viaduct.ai/') === true &&
    stringAt(config, 'kind')?.startsWith('ksops') === true
  );
}

export async function encryptedObjects(
  config: JsonObject,
  folder: string,
  from: string,
  inputs: Inputs,
): Promise<EncryptedObjects> {
  const omissions: Omission[] = [];
  const omit = (reason: string, more: Partial<Omission> = {}): void =>
    void omissions.push({ code: 'encrypted', reason, hidesObjects: false, ...more });
  async function follow(written: string): Promise<Entry> {
    const entry = await inputs.follow(`${folder}/${written}`);
    if (entry?.type !== 'file')
      throw new ProvisoError(
        'not-found',
        `${quoted(from)} refers to ${quoted(written)}, which is not in the repository`,
      );
    omit(`${quoted(entry.path)} is encrypted, so what changes in it is unknown`, { digest: entry.oid });
    return entry;
  }

  const objects: KubeObject[] = [];
  for (const written of stringsAt(config, 'files')) {
    const entry = await follow(written);
    const file = await attempt(readYaml(inputs.snapshot, entry));
    const values = file instanceof ProvisoError ? [''] : file.documents.flatMap(({ value }) => value ?? []);
    const readable = values
      .filter(isKubeObject)
      .filter((object) => !looksEncrypted(JSON.stringify(refOf(object))));
    objects.push(...readable);
    if (readable.length < values.length)
      omit(`${quoted(entry.path)} is encrypted as a whole, so its objects are unknown`, {
        hidesObjects: true,
      });
  }
  for (const secret of listAt(config, 'secretFrom')) {
    const written = ['files', 'binaryFiles', 'envs'].flatMap((key) => stringsAt(secret, key));
    const entries = await Promise.all(written.map((one) => follow(one.slice(one.indexOf('=') + 1))));
    const object = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: objectAt(secret, 'metadata') ?? {},
      type: stringAt(secret, 'type'),
      // The id of a file stands for its content, so that the Secret changes when the file does.
      stringData: Object.fromEntries(entries.map(({ path, oid }) => [posix.basename(path), oid])),
      sops: { mac: 'unknown' },
    };
    if (isKubeObject(object)) objects.push(object);
  }

  const annotation = (object: KubeObject, name: string): string =>
    stringAt(object, 'metadata', 'annotations', name) ?? '';
  const isPatch = (object: KubeObject): boolean => /^(?:merge|replace)$/.test(annotation(object, BEHAVIOR));
  function generated(object: KubeObject): KubeObject {
    const needsHash = annotation(object, NEEDS_HASH) === 'true';
    if (needsHash)
      omit(
        `the name of ${object.kind} ${quoted(refOf(object).name)} ends in a hash of its decrypted content`,
      );
    const marks = {
      [NEEDS_HASH]: undefined,
      [BEHAVIOR]: undefined,
      [GETS_HASH]: needsHash ? 'enabled' : undefined,
    };
    return Object.entries(marks).reduce(
      (result, [name, value]) => withValue(result, ['metadata', 'annotations', name], value),
      object,
    );
  }
  return {
    resources: objects.filter((object) => !isPatch(object)).map(generated),
    patches: objects.filter(isPatch).map(generated),
    omissions,
  };
}

import { isDeepStrictEqual } from 'node:util';
import type { Dependent } from '../model/facts.ts';
import { diffFields } from '../kube/field-diff.ts';
import { matchesAny } from '../util/globs.ts';
import { type JsonObject, objectAt, stringAt } from '../util/json.ts';
import { type KubeObject, refOf, withoutHash } from '../kube/object.ts';
import { secretMadeFor } from '../kube/links.ts';
import type { ObjectEvidence, Operation } from '../model/observation.ts';
import { referencesOf } from '../kube/references.ts';
import { type Index, type ObjectSet, WORKLOAD_KIND_NAMES } from '../kube/related-objects.ts';
import { type Movement, templateOf } from './workload.ts';

const ANY_NAME = '*';

const BY_REFERENCE: Index = {
  kinds: WORKLOAD_KIND_NAMES,
  keysOf: (workload) => referencesOf(workload).map(({ kind, name }) => `${kind}/${name}`),
};

const BY_REFERENCE_OR_RELOAD_LIST: Index = {
  kinds: WORKLOAD_KIND_NAMES,
  keysOf: (workload) => [
    ...BY_REFERENCE.keysOf(workload),
    ...['configmap', 'secret'].flatMap((kind) =>
      namesIn(annotationsOf(workload), `${kind}.reloader.stakater.com/reload`).map((name) =>
        isPattern(name) ? ANY_NAME : name,
      ),
    ),
  ],
};

/** The workloads whose pods need this object in order to start. */
export function workloadsReading(object: KubeObject, objects: ObjectSet): KubeObject[] {
  const { kind, namespace, name } = refOf(object);
  return objects.under(BY_REFERENCE, namespace, `${kind}/${name}`);
}

export function workloadsReloadedBy(changed: KubeObject, objects: ObjectSet): KubeObject[] {
  const { kind, namespace, name } = refOf(changed);
  const readers = new Set(workloadsReading(changed, objects));
  return objects
    .under(BY_REFERENCE_OR_RELOAD_LIST, namespace, `${kind}/${name}`, name, ANY_NAME)
    .filter((workload) => isReloadedBy(workload, changed, readers.has(workload)));
}

export function holdsContent({ kind }: { kind: string }): boolean {
  return kind === 'ConfigMap' || kind === 'Secret';
}

export function changesContent({ object, before, after, live, applied, cause }: ObjectEvidence): boolean {
  const content = (one: KubeObject): unknown => [one.data, one.stringData, one.binaryData];
  if (cause === 'random') return holdsContent(object);
  // A sync that only undoes drift changes the content too.
  if (cause === 'drift' && live)
    return holdsContent(object) && !isDeepStrictEqual(content(live), content(applied ?? object));
  return (
    holdsContent(object) &&
    before !== undefined &&
    after !== undefined &&
    !isDeepStrictEqual(content(before), content(after))
  );
}

/** The Secret that an operator writes anew, since what it is made from changes. */
export function rewrittenSecret({ object, before, after }: Operation): KubeObject | undefined {
  const contentOf = (one: KubeObject): unknown =>
    Object.entries(objectAt(one, 'spec') ?? {}).filter(([key]) => !/^(?:refresh|renew|revision)/.test(key));
  return before && after && !isDeepStrictEqual(contentOf(before), contentOf(after))
    ? secretMadeFor(object)
    : undefined;
}

/** Stakater's Reloader restarts a workload by annotations on it or on its pods. */
function isReloadedBy(workload: KubeObject, changed: KubeObject, readsIt: boolean): boolean {
  if (
    workload.kind.endsWith('Job') ||
    stringAt(changed.metadata, 'annotations', 'reloader.stakater.com/ignore') === 'true'
  )
    return false;
  const annotations = annotationsOf(workload);
  const own = `${changed.kind.toLowerCase()}.reloader.stakater.com`;
  const isOn = (key: string): boolean => annotations[key] === 'true';
  const isMatch =
    isOn('reloader.stakater.com/search') &&
    stringAt(changed.metadata, 'annotations', 'reloader.stakater.com/match') === 'true';
  const isListedIn = (key: string): boolean =>
    namesIn(annotations, key).some((entry) => namesObject(entry, refOf(changed).name));
  if (isListedIn(`${changed.kind.toLowerCase()}s.exclude.reloader.stakater.com/reload`)) return false;
  return (
    isListedIn(`${own}/reload`) ||
    (readsIt && (isOn('reloader.stakater.com/auto') || isOn(`${own}/auto`) || isMatch))
  );
}

function isPattern(entry: string): boolean {
  return /[^\w.-]/.test(entry);
}

/** Reloader reads an entry as a regular expression. One with more than wildcards is taken to match, and never run. */
function namesObject(entry: string, name: string): boolean {
  const glob = entry.replace(/\.[*+]/g, '*');
  return isPattern(glob.replaceAll('*', '')) || matchesAny([glob], name);
}

function annotationsOf(workload: KubeObject): JsonObject {
  return {
    ...objectAt(templateOf(workload), 'metadata', 'annotations'),
    ...objectAt(workload.metadata, 'annotations'),
  };
}

function namesIn(annotations: JsonObject, key: string): string[] {
  return (stringAt(annotations, key)?.split(',') ?? []).map((name) => name.trim());
}

/** How a reader of a changed ConfigMap or Secret comes to restart; null if it goes on with the old value. */
export function restartOf(changed: KubeObject, reader: Movement | undefined): Dependent['restartedBy'] {
  if (!reader?.templateChanges || reader.kind.sizedBy === 'schedule') return null;
  if (reader.rollout?.replaced === 0 && reader.rollout.heldBack > 0) return null;
  const { before, after } = reader.seen;
  const changes = diffFields(templateOf(before), templateOf(after));
  const { name } = refOf(changed);
  if (withoutHash(name) !== name && changes.some(({ to }) => to === name)) return 'name-hash';
  if (
    changes.some(
      ({ path }) => path[1] === 'annotations' && /checksum|hash|sha/i.test(JSON.stringify(path[2] ?? '')),
    )
  )
    return 'checksum';
  return changes.length === 0 ? 'reloader' : 'rollout';
}

import { merged, withValue } from '../util/json-edit.ts';
import { type Json, type JsonObject, type JsonPath, stringAt } from '../util/json.ts';
import type { KubeObject } from './object.ts';
import type { Release, ValueLayer } from '../model/source.ts';

const RELEASE_KIND = 'Helm release';

/** Stands for a value that only the cluster has, such as one from a Secret. */
export const PLACEHOLDER = 'proviso-placeholder';

/** Stands for a value that a chart makes up anew each time. It is valid as a name and as base64. */
export const RANDOM_MARK = 'rand0m00';

export function hasStandIn(text: string): boolean {
  return text.includes(PLACEHOLDER) || text.includes(RANDOM_MARK);
}

/** A release's values and version in the form of an object, so that actions and the edit loop treat it as one. */
export function releaseObject({ name, namespace, layers, chart }: Release): KubeObject {
  const version = chart.kind === 'remote' ? chart.version : undefined;
  return {
    apiVersion: 'proviso/v1',
    kind: RELEASE_KIND,
    metadata: { name, namespace },
    values: valuesOf(layers),
    version,
  };
}

export function isReleaseObject(object: KubeObject): boolean {
  return object.kind === RELEASE_KIND;
}

export function valuesOf(layers: readonly ValueLayer[], defaults: JsonObject = {}): JsonObject {
  return layers.reduce(
    (values, layer) =>
      layer.kind === 'values'
        ? merged(values, layer.values)
        : layer.parameters.reduce<JsonObject>(
            (result, one) => withValue(result, parameterPath(one), parameterValue(one)),
            values,
          ),
    defaults,
  );
}

/** `a.b[0].c\.d`, as `--set` reads it. */
export function parameterPath(parameter: Json): JsonPath {
  const steps = (stringAt(parameter, 'name') ?? '').matchAll(/\[(\d+)\]|((?:\\.|[^.[\\])+)/g);
  return [...steps].map(([, index, key = '']) =>
    index === undefined ? key.replace(/\\(.)/g, '$1') : Number(index),
  );
}

export function parameterValue({ value, forceString }: JsonObject): Json {
  if (typeof value !== 'string' || forceString === true) return value ?? '';
  if (/^(?:true|false)$/i.test(value)) return value.toLowerCase() === 'true';
  if (/^null$/i.test(value)) return null;
  return /^(?:0|-?[1-9]\d{0,14})$/.test(value) ? Number(value) : value;
}

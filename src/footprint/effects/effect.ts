import { diffFields, type FieldChange, type Step } from '../../kube/field-diff.ts';
import type { Aspect } from '../../model/facts.ts';
import { isObject, type Json, stringAt } from '../../util/json.ts';

/** What a change to one field does. */
export interface Effect {
  aspect: Aspect;
  /** `counted`: any pods that it moves are among the workloads of the facts. */
  pods: 'counted' | 'unknown';
  data: 'kept' | 'lost' | 'unknown';
}

const known = (aspect: Aspect): Effect => ({ aspect, pods: 'counted', data: 'kept' });

export const EFFECTS = {
  metadata: known('metadata'),
  scale: known('scale'),
  image: known('image'),
  workload: known('workload'),
  config: known('config'),
  network: known('network'),
  access: known('access'),
  privilege: known('privilege'),
  storage: known('storage'),
  scheduling: known('scheduling'),
  policy: known('policy'),
  controller: known('controller'),
  /** A controller starts, stops or restarts pods by rules of its own. */
  movesPods: { aspect: 'operator', pods: 'unknown', data: 'kept' },
  risksData: { aspect: 'storage', pods: 'counted', data: 'unknown' },
  /** A controller may delete the object, or what it stands for. */
  operated: { aspect: 'operator', pods: 'unknown', data: 'unknown' },
  losesData: { aspect: 'data', pods: 'counted', data: 'lost' },
  /** What the table lacks. */
  unknown: { aspect: 'other', pods: 'unknown', data: 'unknown' },
} satisfies Record<string, Effect>;

export type EffectName = keyof typeof EFFECTS;

export interface Change extends FieldChange {
  /** The field comes or goes with the map or list item that holds it. */
  isPart?: boolean;
}

/** Effects by field. `*` stands for every key that is not listed, and a list is described by its items. */
export type Fields = EffectName | ((change: Change) => EffectName) | { readonly [key: string]: Fields };

/** One row of the table. */
export interface KindEffects {
  /** Everything but `metadata`. */
  fields: Fields;
  /** Where this is absent, a new object has the effects of its fields. */
  create?: EffectName;
  /** What deleting it does beyond removing the object. Losses that depend on its state are worked out apart. */
  delete: 'nothing' | 'data' | 'unknown';
  /** Who acts on labels and annotations that the table lacks. */
  metadataReaders?: 'controllers' | 'operator';
  isDataStore?: boolean;
}

export interface FieldEffect {
  path: readonly Step[];
  effect: EffectName;
}

/** The effects of one change. A map or list that changes as a whole is followed down to the fields that are listed. */
export function effectsIn(fields: Fields, change: Change, depth = 0): FieldEffect[] {
  const { path } = change;
  if (typeof fields === 'string') return [{ path, effect: fields }];
  if (typeof fields === 'function') return [{ path, effect: fields(change) }];
  const step = path[depth];
  if (step === undefined) return partsOf(change).flatMap((part) => effectsIn(fields, part, depth));
  if (typeof step !== 'string') return effectsIn(fields, change, depth + 1);
  const inner = Object.hasOwn(fields, step) ? fields[step] : fields['*'];
  return effectsIn(inner ?? 'unknown', change, depth + 1);
}

/** The changes one level further down. */
export function partsOf({ path, from, to }: Change): Change[] {
  const [old, next] = [childrenOf(from), childrenOf(to)];
  return [...new Map([...old, ...next])].flatMap(([key, { step }]) => {
    const [was, is] = [old.get(key)?.value, next.get(key)?.value];
    const isPart = was === undefined || is === undefined;
    return diffFields(was, is, [...path, step]).map((change) => ({ ...change, isPart }));
  });
}

function childrenOf(value: Json | undefined): Map<string, { step: Step; value: Json | undefined }> {
  if (isObject(value))
    return new Map(Object.entries(value).map(([key, child]) => [key, { step: key, value: child }]));
  const children: ReturnType<typeof childrenOf> = new Map();
  for (const [index, item] of Array.isArray(value) ? value.entries() : []) {
    const name = stringAt(item, 'name');
    const key = name === undefined || children.has(name) ? `#${index}` : name;
    children.set(key, { step: { index, name }, value: item });
  }
  return children;
}

/** The same entry under each of some names, which are separated by white space. */
export function each<T>(names: string, entry: T): Record<string, T> {
  return Object.fromEntries(
    names
      .trim()
      .split(/\s+/)
      .map((name) => [name, entry]),
  );
}

/** Each kind of an API group, by its `group/Kind`. */
export function kinds(group: string, names: string, row: KindEffects): Record<string, KindEffects> {
  return Object.fromEntries(Object.keys(each(names, row)).map((kind) => [`${group}/${kind}`, row]));
}

/** A kind whose fields all have one effect, and that takes nothing with it when it goes. */
export function uniform(effect: EffectName, more: Partial<KindEffects> = {}): KindEffects {
  return { fields: effect, create: effect, delete: 'nothing', ...more };
}

/** Controllers of every vendor act on the labels and annotations of such a kind. */
export const STEERED = { metadataReaders: 'controllers' } as const;

import { type FieldChange, isImageField, locate, type Step } from '../model/field-diff.ts';
import { formatImage, parseImage } from '../model/image.ts';
import { isObject, type Json, listAt, valueAt } from '../model/json.ts';
import type { YamlEdit } from './yaml/splice.ts';

export function holds(source: Json, path: readonly Step[]): boolean {
  return locate(source, path).length === path.length;
}

/** The edit that gives a manifest or a patch this value, making whatever is missing on the way to it. */
export function editFor(source: Json, path: readonly Step[], value: Json | undefined): YamlEdit[] {
  const found = locate(source, path);
  const [missing, ...rest] = path.slice(found.length);
  if (missing === undefined)
    return [value === undefined ? { op: 'remove', path: found } : { op: 'set', path: found, value }];
  if (value === undefined) return [];
  if (typeof missing === 'string')
    return [{ op: 'set', path: [...found, missing], value: nest(rest, value) }];
  const { length } = listAt(source, ...found);
  if (length === 0) return [{ op: 'set', path: found, value: nest([missing, ...rest], value) }];
  return [
    {
      op: 'insert',
      path: [...found, Math.min(missing.index, length)],
      value: item(missing, nest(rest, value)),
    },
  ];
}

/** The smallest value that has `value` at `path`, in the form of a strategic merge patch. */
export function nest(path: readonly Step[], value: Json): Json {
  return path.reduceRight<Json>(
    (inner, step) => (typeof step === 'string' ? { [step]: inner } : [item(step, inner)]),
    value,
  );
}

function item({ name }: Exclude<Step, string>, content: Json): Json {
  return name !== undefined && isObject(content) ? { name, ...content } : content;
}

/** The value as this source should spell it: a new tag keeps an image name that Kustomize maps to another. */
export function spelling(source: Json, { path, from, to }: FieldChange): Json | undefined {
  const written = holds(source, path) ? valueAt(source, ...locate(source, path)) : undefined;
  if (
    !isImageField(path) ||
    typeof written !== 'string' ||
    typeof from !== 'string' ||
    typeof to !== 'string'
  )
    return to;
  const wanted = parseImage(to);
  return wanted.name === parseImage(from).name
    ? formatImage({ ...wanted, name: parseImage(written).name })
    : to;
}

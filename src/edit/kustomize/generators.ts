import { posix } from 'node:path';
import { type Json, listAt, stringAt, stringsAt } from '../../util/json.ts';
import type { TextFile } from '../../model/source.ts';
import type { Goal } from '../../model/desired-object.ts';
import { append, respelt } from '../field-edit.ts';
import { type Candidate, mayName, type Offers, type EditableValue, writing } from '../editable-value.ts';
import type { Layer } from './layers.ts';

const GENERATORS = 'configMapGenerator';

/** A key of a generated ConfigMap, in the literal, the env file or the file that gives it. */
export function* existingGenerators({ place, folder }: Layer, data: readonly TextFile[], goal: Goal): Offers {
  const key = dataKeyOf(goal);
  const value = typeof goal.to === 'string' ? goal.to : undefined;
  if (key === undefined || folder === null) return;
  const fileAt = (path: string): TextFile | undefined =>
    data.find((file) => file.path === posix.join(folder, path));
  for (const generator of generatorsFor(place, goal)) {
    const literal = stringsAt(generator.value, 'literals').findIndex((text) => text.startsWith(`${key}=`));
    if (literal >= 0)
      yield generator
        .at('literals', literal)
        .set(
          value === undefined
            ? undefined
            : literalOf(key, value, stringAt(generator.value, 'literals', literal)),
        );

    for (const [index, entry] of stringsAt(generator.value, 'files').entries()) {
      const [name = '', path = name] = entry.split('=');
      const file = posix.basename(name) === key ? fileAt(path) : undefined;
      if (file)
        yield value === undefined
          ? generator.at('files', index).set(undefined)
          : writing(file.path, respelt(file.text, stringAt(goal.from) ?? '', value));
    }
    const envFiles = stringsAt(generator.value, 'envs').flatMap((path) => fileAt(path) ?? []);
    for (const file of envFiles)
      yield withVariable(file, key, value, goal.from === undefined && file === envFiles.at(-1));
    if (value !== undefined && literal < 0) yield append(generator, 'literals', literalOf(key, value));
  }
}

/** An overlay's own value for a key that a shared generator gives. */
export function* mergingGenerator(overlay: Layer, layers: Layer[], goal: Goal): Offers {
  const key = dataKeyOf(goal);
  if (key === undefined || typeof goal.to !== 'string' || overlay.folder === null) return;
  const [name] = layers
    .flatMap(({ place }) => generatorsFor(place, goal))
    .flatMap(({ value }) => stringAt(value, 'name') ?? []);
  if (name !== undefined)
    yield append(overlay.place, GENERATORS, { name, behavior: 'merge', literals: [literalOf(key, goal.to)] });
}

export function generatorsFor(
  kustomization: EditableValue,
  { object }: Pick<Goal, 'object'>,
): EditableValue[] {
  const key = object.kind === 'Secret' ? 'secretGenerator' : GENERATORS;
  const names = (entry: Json): boolean =>
    /^(?:ConfigMap|Secret)$/.test(object.kind) && mayName(stringAt(entry, 'name'), object);
  return listAt(kustomization.value, key).flatMap((entry, index) =>
    names(entry) ? [kustomization.at(key, index)] : [],
  );
}

function dataKeyOf({ object, path }: Goal): string | undefined {
  const [field, key] = path;
  return object.kind === 'ConfigMap' && field === 'data' && typeof key === 'string' ? key : undefined;
}

/** Kustomize takes one pair of quotes off a literal. They are kept where they were, and added where the value has its own. */
function literalOf(key: string, value: string, old = ''): string {
  const quote =
    /^(["']).*\1$/s.exec(old.slice(key.length + 1))?.[1] ?? (/^(["']).*\1$/s.test(value) ? '"' : '');
  return `${key}=${quote}${value}${quote}`;
}

function withVariable(
  { path, text }: TextFile,
  key: string,
  value: string | undefined,
  mayAdd: boolean,
): Candidate | undefined {
  const lines = text.split(/(?<=\n)/);
  const index = lines.findIndex((line) => line.trimStart().startsWith(`${key}=`));
  const line = lines[index];
  if (line !== undefined) {
    return writing(
      path,
      lines.with(index, value === undefined ? '' : line.replace(/=[^\r\n]*/, () => `=${value}`)).join(''),
    );
  }
  const lineEnd = text.includes('\r\n') ? '\r\n' : '\n';
  return mayAdd
    ? writing(path, `${text}${text === '' || text.endsWith('\n') ? '' : lineEnd}${key}=${value}${lineEnd}`)
    : undefined;
}

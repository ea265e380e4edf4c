import { type Json, type JsonPath, stringAt, valueAt } from '../model/json.ts';
import { type KubeObject, refOf } from '../model/object.ts';
import { itemsOf, type SourceFile } from '../model/source.ts';
import { spliceEmbeddedYaml, spliceYaml, type YamlEdit } from './yaml/splice.ts';

/** New texts by path. */
export type Candidate = ReadonlyMap<string, string>;

/** A value in a file that can be edited with paths that start at it. */
export interface Place {
  file: SourceFile;
  value: Json;
  edit(...edits: YamlEdit[]): Candidate | undefined;
}

type Splice = (text: string, edit: YamlEdit) => string | undefined;

function placeOf(file: SourceFile, value: Json, splice: Splice): Place {
  return {
    file,
    value,
    edit(...edits) {
      let text: string | undefined = file.text;
      for (const edit of edits) text &&= splice(text, edit);
      return text === undefined || text === file.text ? undefined : new Map([[file.path, text]]);
    },
  };
}

/** Each document of a file, or each item where the document is a `List`. */
export function placesIn(file: SourceFile): (Place & { document: number })[] {
  return file.documents.flatMap((document, index) =>
    itemsOf(document.value).map(({ value, path }) => ({
      ...placeOf(file, value, (text, edit) =>
        spliceYaml(text, index, { ...edit, path: [...path, ...edit.path] }),
      ),
      document: index,
    })),
  );
}

/** A document of the YAML that a string holds, such as an inline patch. */
export function embeddedPlace(
  outer: Place & { document: number },
  path: JsonPath,
  value: Json,
  index: number,
): Place {
  return placeOf(outer.file, value, (text, edit) =>
    spliceEmbeddedYaml(text, outer.document, path, index, edit),
  );
}

/** Whether a manifest or a patch may be about this object, whose name may have gained a prefix or suffix. */
export function mayDescribe(value: Json | undefined, object: KubeObject): boolean {
  const name = stringAt(value, 'metadata', 'name');
  return valueAt(value, 'kind') === object.kind && name !== undefined && refOf(object).name.includes(name);
}

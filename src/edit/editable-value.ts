import { type JsonEdit, withEdits } from '../util/json-edit.ts';
import { type Json, type JsonPath, stringAt, valueAt } from '../util/json.ts';
import { type KubeObject, refOf, withoutHash } from '../kube/object.ts';
import { type ValueSource, itemsOf, type SourceFile } from '../model/source.ts';
import type { DesiredObject } from '../model/desired-object.ts';
import { parseYaml } from '../yaml/parse.ts';
import { spliceEmbeddedYaml, spliceYaml } from './yaml/splice.ts';

/**
 * New texts by path, where null deletes a file. Or, where the value is in an object that is itself rendered,
 * such as a HelmRelease, a wish for that object, which the writer of its own source then grants.
 */
export type Candidate = ({ files: ReadonlyMap<string, string | null> } | { desired: DesiredObject }) & {
  /** Try it in its turn, even if other targets share its file. */
  mayBeShared?: boolean;
  /** Candidates with the same idea render this object alike. */
  idea?: string;
};

export type Offers = Generator<Candidate | undefined>;

/** YAML inside a string: where the string is, and which of its documents is meant. */
interface Embedding {
  path: JsonPath;
  document: number;
  value: Json;
}

/** A value that can be edited with paths that start at it, wherever it is kept. */
export class EditableValue {
  readonly value: Json | undefined;
  readonly #owner: ValueSource['owner'];
  readonly #path: JsonPath;
  readonly #embedding: Embedding | undefined;

  private constructor(owner: ValueSource['owner'], path: JsonPath, embedding?: Embedding) {
    this.#owner = owner;
    this.#path = path;
    this.#embedding = embedding;
    const root = 'file' in owner ? owner.file.documents[owner.document]?.value : owner.object;
    this.value = valueAt(embedding ? embedding.value : root, ...path);
  }

  static of({ owner, path, isText }: ValueSource): EditableValue {
    const place = new EditableValue(owner, path);
    return (isText ? place.embedded().at(-1) : undefined) ?? place;
  }

  /** Each document of a file, or each item where the document is a `List`. */
  static allIn(file: SourceFile): EditableValue[] {
    return file.documents.flatMap(({ value }, document) =>
      itemsOf(value).map(({ path }) => new EditableValue({ file, document }, path)),
    );
  }

  get valueSource(): ValueSource {
    return { owner: this.#owner, path: this.#path };
  }

  at(...path: JsonPath): EditableValue {
    return new EditableValue(this.#owner, [...this.#path, ...path], this.#embedding);
  }

  /** The documents of the YAML that this string holds, such as an inline patch. */
  embedded(): EditableValue[] {
    if (typeof this.value !== 'string' || this.#embedding) return [];
    const documents = parseYaml(this.value, 'file' in this.#owner ? this.#owner.file.path : 'a string');
    return documents.map(
      ({ value }, document) => new EditableValue(this.#owner, [], { path: this.#path, document, value }),
    );
  }

  set(value: Json | undefined): Candidate | undefined {
    return this.edit(value === undefined ? { op: 'remove', path: [] } : { op: 'set', path: [], value });
  }

  edit(...relative: JsonEdit[]): Candidate | undefined {
    const [owner, inner] = [this.#owner, this.#embedding];
    const edits = relative.map((edit) => ({ ...edit, path: [...this.#path, ...edit.path] }));
    const spliced = (
      start: string | undefined,
      splice: (text: string, edit: JsonEdit) => string | undefined,
    ): string | undefined => {
      const text = edits.reduce(
        (result, edit) => (result === undefined ? undefined : splice(result, edit)),
        start,
      );
      return text === start ? undefined : text;
    };
    if ('file' in owner) {
      const { file, document } = owner;
      const text = spliced(file.text, (old, edit) =>
        inner
          ? spliceEmbeddedYaml(old, document, inner.path, inner.document, edit)
          : spliceYaml(old, document, edit),
      );
      return text === undefined ? undefined : { files: new Map([[file.path, text]]) };
    }
    const { unit, object } = owner;
    const text =
      inner && spliced(stringAt(object, ...inner.path), (old, edit) => spliceYaml(old, inner.document, edit));
    if (edits.length === 0 || (inner && text === undefined)) return undefined;
    const wanted = withEdits(
      object,
      inner && text !== undefined ? [{ op: 'set', path: inner.path, value: text }] : edits,
    );
    return { desired: { unit, object, before: object, wanted } };
  }
}

/** Edits to different files as one. */
export function together(...candidates: (Candidate | undefined)[]): Candidate | undefined {
  const files = candidates.map((candidate) =>
    candidate && 'files' in candidate ? [...candidate.files] : undefined,
  );
  return files.every((entries) => entries !== undefined) ? { files: new Map(files.flat()) } : undefined;
}

export function writing(path: string, text: string | null): Candidate {
  return { files: new Map([[path, text]]) };
}

/** A value as YAML text, with every string safe to read back. */
export function yamlOf(value: Json): string {
  return `${spliceYaml('', 0, { op: 'set', path: [], value })?.trim() ?? JSON.stringify(value)}\n`;
}

/** Whether a manifest or a patch may be about this object, whose name may have gained a prefix or suffix. */
export function mayDescribe(value: Json | undefined, object: KubeObject): boolean {
  return valueAt(value, 'kind') === object.kind && mayName(writtenName(value), object);
}

export function writtenName(manifest: Json | undefined): string | undefined {
  return stringAt(manifest, 'metadata', 'name') ?? stringAt(manifest, 'metadata', 'generateName');
}

export function mayName(name: string | undefined, object: KubeObject): boolean {
  return name !== undefined && (name.includes('${') || refOf(object).name.includes(withoutHash(name)));
}

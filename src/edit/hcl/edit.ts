import { isDeepStrictEqual } from 'node:util';
import { applyEdit, type JsonEdit } from '../../util/json-edit.ts';
import { isObject, type Json, type JsonPath, valueAt } from '../../util/json.ts';
import { looksEncrypted } from '../../redact/redact.ts';
import { Refusal } from '../../model/verdict.ts';
import { quoted } from '../../util/words.ts';
import { alignments, indentations, raggedOffsets, shifted, type Splice, spliced } from './align.ts';
import type { HclReader } from './reader.ts';
import { splicesFor } from './splice.ts';
import { type Document, type Expression, fingerprint, HclError } from './syntax.ts';

/** The file is read again after each. */
const MOST_EDITS = 300;

export const BY_HAND = 'Make this change by hand, in a pull request.';

/** The fewest edits that turn one value into another, so that the comments on the rest stay. */
export function editsBetween(path: JsonPath, old: Json | undefined, wanted: Json | undefined): JsonEdit[] {
  if (isDeepStrictEqual(old, wanted)) return [];
  if (wanted === undefined) return [{ op: 'remove', path }];
  if (isObject(old) && isObject(wanted)) {
    const keys = new Set([...Object.keys(wanted), ...Object.keys(old)]);
    return [...keys].flatMap((key) => editsBetween([...path, key], valueAt(old, key), valueAt(wanted, key)));
  }
  if (!Array.isArray(old) || !Array.isArray(wanted) || old.length === 0)
    return [{ op: 'set', path, value: wanted }];
  const edits: JsonEdit[] = [];
  const left = [...old];
  const holds = (list: Json[], item: Json | undefined): boolean =>
    list.some((it) => isDeepStrictEqual(it, item));
  for (const [index, value] of wanted.entries()) {
    while (left.length > 0 && !holds(wanted.slice(index), left[0]) && holds(left, value)) {
      edits.push({ op: 'remove', path: [...path, index] });
      left.shift();
    }
    const isNew =
      left.length === 0 || (!isDeepStrictEqual(left[0], value) && holds(wanted.slice(index), left[0]));
    if (isNew) edits.push({ op: 'insert', path: [...path, index], value });
    else edits.push(...editsBetween([...path, index], left.shift(), value));
    if (edits.length > MOST_EDITS) return edits;
  }
  return [...edits, ...left.map((): JsonEdit => ({ op: 'remove', path: [...path, wanted.length] }))];
}

/** Makes the edits, and proves by reading the result that it holds them and no other change. */
export function edited(reader: HclReader, document: Document, edits: readonly JsonEdit[]): Document {
  const file = quoted(document.path);
  if (edits.length > 0 && looksEncrypted(document.text))
    throw new Refusal('cannot-edit', `${file} is encrypted`, BY_HAND);
  if (edits.length > MOST_EDITS)
    throw new Refusal('cannot-edit', `the change needs over ${MOST_EDITS} edits in ${file}`, 'Split it up.');
  return edits.reduce((current, edit) => {
    const result = tried(reader, current, edit);
    if (result && isDeepStrictEqual(outlineOf(result.root), applyEdit(outlineOf(current.root), edit)))
      return result;
    throw new Refusal(
      'cannot-edit',
      `${file} is laid out so that the edit would change something else`,
      BY_HAND,
    );
  }, document);
}

function tried(reader: HclReader, document: Document, edit: JsonEdit): Document | undefined {
  const splices = splicesFor(document, edit);
  if (!splices) return undefined;
  let current = document;
  let ragged = raggedOffsets(document);
  const make = (changes: Splice[]): void => {
    if (changes.length === 0) return;
    current = reader.reread(current, spliced(current.text, changes));
    ragged = ragged.map((offset) => shifted(offset, changes));
  };
  try {
    make(splices);
    if (indentations(document).length === 0) make(indentations(current));
    make(alignments(current, 'equals', ragged));
    make(alignments(current, 'comment', ragged));
    return current;
  } catch (error) {
    if (error instanceof HclError) return undefined;
    throw error;
  }
}

/** The whole file as a value, with a stand-in for each expression. */
function outlineOf(expression: Expression): Json {
  if (expression.kind === 'literal') return expression.value;
  if (expression.kind === 'tuple') return expression.items.map(outlineOf);
  if (expression.kind === 'call') return [...expression.items.map(outlineOf), `\0${expression.name}`];
  if (!('entries' in expression)) return `\0${fingerprint(expression)}`;
  return Object.fromEntries(
    expression.entries.flatMap(({ step, key, labels, value }): [string, Json][] => [
      [step, outlineOf(value)],
      ...(labels ? [[`${step} is`, [key ?? '', ...labels]] satisfies [string, Json]] : []),
    ]),
  );
}

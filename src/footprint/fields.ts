import { structuredPatch } from 'diff';
import { describeField, type FieldChange } from '../kube/field-diff.ts';
import type { KubeObject } from '../kube/object.ts';
import type { ObjectFact } from '../model/facts.ts';
import { redactField } from '../redact/fields.ts';
import { redact } from '../redact/redact.ts';
import type { Json } from '../util/json.ts';
import { clipped, count } from '../util/words.ts';

const LONGEST_VALUE = 300;
const LONGEST_LINE = 200;
const CONTEXT_LINES = 2;
const MOST_LINES = 60;
/** Beyond this many changed lines a diff takes long and tells little, so all between the first and the last is shown. */
const MOST_EDITS = 500;

export function shownPath(path: FieldChange['path'] | string, secrets: readonly string[]): string {
  return clipped(redact(typeof path === 'string' ? path : describeField(path), secrets), LONGEST_VALUE);
}

/** A changed field as the facts hold it: redacted, and then cut down to what differs. */
export function shownField(
  { path }: FieldChange,
  versions: { before: KubeObject; after: KubeObject },
  secrets: readonly string[],
): ObjectFact['fields'][number] {
  const [from, to] = [versions.before, versions.after].map((object) => redactField(object, path, secrets));
  if (typeof from === 'string' && typeof to === 'string' && from !== to) {
    const [old, next] = `${from}${to}`.includes('\n')
      ? hunksOf(from, to)
      : aroundDifference(from, to, LONGEST_VALUE - 10);
    return { path: shownPath(path, secrets), from: JSON.stringify(old), to: JSON.stringify(next) };
  }
  const show = (value: Json | undefined): string | null =>
    value === undefined ? null : clipped(JSON.stringify(value), LONGEST_VALUE);
  return { path: shownPath(path, secrets), from: show(from), to: show(to) };
}

/** The changed lines of each text with the lines around them. A line with `…` stands between two places. */
function hunksOf(from: string, to: string): [string, string] {
  const options = { context: CONTEXT_LINES, maxEditLength: MOST_EDITS };
  const patch = structuredPatch('', '', from, to, '', '', options);
  const lines =
    patch?.hunks.flatMap((hunk, index) => [...(index > 0 ? [' …'] : []), ...hunk.lines]) ??
    inOneHunk(from, to);
  const side = (other: string): string[] =>
    lines.filter((line) => line[0] !== other && line[0] !== '\\').map((line) => line.slice(1));
  const [old, next] = [side('+'), side('-')];
  const shortened = (own: string[], others: string[]): string => {
    const kept = own.slice(0, MOST_LINES).map((line, index) => {
      const twin = old.length === next.length ? (others[index] ?? line) : line;
      return aroundDifference(line, twin, LONGEST_LINE)[0];
    });
    return [
      ...kept,
      ...(own.length > MOST_LINES ? [`… and ${count(own.length - MOST_LINES, 'more line')}`] : []),
    ].join('\n');
  };
  return [shortened(old, next), shortened(next, old)];
}

function inOneHunk(from: string, to: string): string[] {
  const [old, next] = [from.split('\n'), to.split('\n')];
  const first = old.findIndex((line, index) => line !== next[index]);
  const start = first === -1 ? old.length : first;
  return [...old.slice(start).map((line) => `-${line}`), ...next.slice(start).map((line) => `+${line}`)];
}

/** Long texts start shortly before their first difference, so that clipping does not hide it. */
function aroundDifference(from: string, to: string, most: number): [string, string] {
  let same = 0;
  while (same < from.length && from[same] === to[same]) same++;
  const start = from !== to && Math.max(from.length, to.length) > most ? Math.max(0, same - 30) : 0;
  const cut = (text: string): string =>
    clipped(`${start > 0 ? '…' : ''}${text.slice(start).toWellFormed()}`, most);
  return [cut(from), cut(to)];
}

import type { Json } from '../../util/json.ts';
import { compareText } from '../../util/words.ts';

export interface Range {
  start: number;
  end: number;
}

/** An attribute, a nested block or a key of an object. */
export interface Entry extends Range {
  /** Undefined where `computedKey` gives it. */
  key: string | undefined;
  computedKey?: Expression;
  /** Only a block has them. */
  labels?: string[];
  /** Its name in a path. Blocks repeat, so theirs is `#` and a position. */
  step: string;
  value: Expression;
}

export type Expression = Range &
  (
    | { kind: 'literal'; value: string | number | boolean | null }
    | { kind: 'tuple'; items: Expression[] }
    | { kind: 'object' | 'body'; entries: Entry[] }
    /** A null step is a splat, or one of `indexes`. */
    | { kind: 'reference'; path: (string | null)[]; indexes: Expression[] }
    | { kind: 'call'; name: string; items: Expression[]; spread: boolean }
    | { kind: 'template'; parts: (string | Expression)[] }
    | { kind: 'other'; parts: (string | Expression)[]; loop?: Loop }
  );

export interface Loop {
  names: string[];
  over: Expression;
}

export interface Token extends Range {
  kind: 'equals' | 'open' | 'close' | 'comment' | 'word';
}

/** A file in either of HCL's syntaxes. */
export interface Document {
  path: string;
  text: string;
  syntax: Syntax;
  root: Expression;
  /** Empty for JSON. */
  tokens: Token[];
}

/** Strings are templates in a `.tf.json` file, and plain text in a `.tfvars.json` file. */
export type Syntax = 'native' | 'json' | 'json-templates';

/** The message never quotes the file. */
export class HclError extends Error {}

export function faultAt(text: string, offset: number, problem: string): HclError {
  return new HclError(`${problem} on line ${text.slice(0, offset).split('\n').length}`);
}

export function entriesOf(expression: Expression | undefined): Entry[] {
  return expression && 'entries' in expression ? expression.entries : [];
}

/** A long body is indexed, since searching it for each of its keys would take quadratic time. */
const FEW_ENTRIES = 32;
const INDEXES = new WeakMap<Entry[], Map<string | undefined, Expression>>();

/** Of a repeated key, the last one counts. */
export function attributeOf(expression: Expression | undefined, key: string): Expression | undefined {
  const entries = entriesOf(expression);
  if (entries.length <= FEW_ENTRIES)
    return entries.findLast((entry) => entry.key === key && !entry.labels)?.value;
  const index =
    INDEXES.get(entries) ??
    new Map(entries.flatMap((entry) => (entry.labels ? [] : [[entry.key, entry.value]])));
  INDEXES.set(entries, index);
  return index.get(key);
}

export function childAt(expression: Expression | undefined, step: string | number): Expression | undefined {
  if (typeof step === 'string') return entriesOf(expression).findLast((entry) => entry.step === step)?.value;
  return expression && 'items' in expression ? expression.items[step] : undefined;
}

export function childrenOf(expression: Expression): Expression[] {
  if ('entries' in expression)
    return expression.entries.flatMap(({ computedKey, value }) =>
      computedKey ? [computedKey, value] : value,
    );
  if ('items' in expression) return expression.items;
  if ('parts' in expression) return expression.parts.filter((part) => typeof part !== 'string');
  return expression.kind === 'reference' ? expression.indexes : [];
}

export function descendantsOf(expression: Expression): Expression[] {
  const found = [expression];
  for (const next of found) for (const child of childrenOf(next)) found.push(child);
  return found;
}

/** Undefined unless it is made of literals alone. */
export function literalOf(expression: Expression | undefined): Json | undefined {
  if (expression?.kind === 'literal') return expression.value;
  if (expression?.kind === 'tuple') {
    const items = expression.items.map(literalOf);
    return items.every((item) => item !== undefined) ? items : undefined;
  }
  if (expression?.kind !== 'object') return undefined;
  const pairs = expression.entries.map(({ key, value }) => [key, literalOf(value)] as const);
  return pairs.flat().includes(undefined) ? undefined : Object.fromEntries(pairs);
}

/** The same for two expressions that differ only in layout, comments or the order of keys. */
export function fingerprint(expression: Expression | undefined): string {
  return JSON.stringify(shapeOf(expression));
}

function shapeOf(expression: Expression | string | undefined): unknown {
  if (typeof expression !== 'object') return expression ?? null;
  switch (expression.kind) {
    case 'literal':
      return ['literal', expression.value];
    case 'object':
    case 'body': {
      const { entries } = expression;
      const ordered = entries.some(({ computedKey }) => computedKey)
        ? entries
        : entries.toSorted((a, b) => compareText(a.key ?? '', b.key ?? ''));
      return ordered.map((entry) => [
        shapeOf(entry.computedKey ?? entry.key),
        entry.labels,
        shapeOf(entry.value),
      ]);
    }
    case 'reference':
      return ['reference', expression.path, expression.indexes.map(shapeOf)];
    case 'tuple':
      return ['tuple', expression.items.map(shapeOf)];
    case 'call':
      return ['call', expression.name, expression.spread, expression.items.map(shapeOf)];
    default:
      return [expression.kind, expression.parts.map(shapeOf)];
  }
}

/** A number with more digits than a double holds is kept as its text, so that no edit rounds it. */
export function numberAt(range: Range, digits: string): Expression {
  const value = Number(digits);
  const significant = digits.replace(/e.*/i, '').replace(/\D/g, '').replace(/^0+/, '');
  return Number.isFinite(value) && (significant.length <= 15 || String(value) === digits)
    ? { ...range, kind: 'literal', value }
    : { ...range, kind: 'other', parts: [digits] };
}

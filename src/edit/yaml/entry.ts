import { isCollection, isMap, isScalar } from 'yaml';
import type { CST, Document, ParsedNode, Scalar, YAMLMap, YAMLSeq } from 'yaml';
import { columnOf, endOfDeeperComments, lineEnd, previousLineEnd, skipSpaceBackwards } from './text.ts';

export type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;

/** Where a value stands: a key with its value, a list item with its dash, or a document's root. */
export interface Entry {
  parent: Collection | undefined;
  key: ParsedNode | undefined;
  node: ParsedNode | null;
  start: number;
  /** The colon or the dash. */
  indicator: CST.SourceToken | undefined;
  /** The value's anchor and tag. */
  properties: CST.SourceToken[];
}

const FILLERS = new Set(['space', 'newline', 'comment', 'comma']);

export function rootEntry({ contents: node, range }: Document.Parsed): Entry {
  const start = node?.range[0] ?? range[0];
  return { parent: undefined, key: undefined, node, start, indicator: undefined, properties: [] };
}

export function entriesOf(parent: Collection): Entry[] {
  if (isMap(parent)) {
    return parent.items.map(({ key, value, srcToken }) =>
      toEntry(parent, key, value, srcToken?.start ?? [], srcToken?.sep ?? []),
    );
  }
  const tokens: CST.CollectionItem[] = parent.srcToken?.items ?? [];
  // Trailing comments and commas are items too, in the concrete syntax.
  const items = tokens.filter(({ start, key, value }) => value ?? key ?? start.some(isSignificant));
  return parent.items.map((node, index) => {
    const start = items[index]?.start ?? [];
    return toEntry(parent, undefined, node, start, start);
  });
}

function toEntry(
  parent: Collection,
  key: ParsedNode | undefined,
  node: ParsedNode | null,
  beforeEntry: CST.SourceToken[],
  beforeValue: CST.SourceToken[],
): Entry {
  return {
    parent,
    key,
    node,
    start: beforeEntry.find(isSignificant)?.offset ?? (key ?? node ?? parent).range[0],
    indicator: beforeValue.find(({ type }) => type === 'map-value-ind' || type === 'seq-item-ind'),
    properties: beforeValue.filter(({ type }) => type === 'anchor' || type === 'tag'),
  };
}

function isSignificant({ type }: CST.SourceToken): boolean {
  return !FILLERS.has(type);
}

export function tokenEnd({ offset, source }: CST.SourceToken): number {
  return offset + source.length;
}

export function isBlockCollection(node: ParsedNode | null): node is Collection {
  return isCollection(node) && !node.flow;
}

/** The `|` or `>` of a block scalar, with its modifiers. */
export function blockHeaderOf(node: ParsedNode | null): CST.SourceToken | undefined {
  const [header] = node?.srcToken?.type === 'block-scalar' ? node.srcToken.props : [];
  return header?.type === 'block-scalar-header' ? header : undefined;
}

export function isUnwritten({ node }: Entry): boolean {
  return node === null || node.range[0] === node.range[1];
}

/** The end of what stands before the value: its key or dash, anchor and tag. */
export function leadEnd({ properties, indicator, key, start }: Entry): number {
  const last = properties.at(-1) ?? indicator;
  return last ? tokenEnd(last) : (key?.range[1] ?? start);
}

/** The end of the value itself, before any comment or line break. */
export function valueEnd(text: string, entry: Entry): number {
  const { node } = entry;
  if (node === null || isUnwritten(entry)) return leadEnd(entry);
  const last = isBlockCollection(node) ? entriesOf(node).at(-1) : undefined;
  if (last) return valueEnd(text, last);
  return isScalar(node) && blockHeaderOf(node) ? blockScalarEnd(text, node) : node.range[1];
}

function blockScalarEnd(text: string, { source, range: [, end] }: Scalar.Parsed): number {
  const endsInBlankLine = /\n(?:[ \t]*\n|[ \t]+)$/.test(source);
  if (!endsInBlankLine) return lineEnd(text, skipSpaceBackwards(text, end));
  return text[end - 1] === '\n' ? previousLineEnd(text, end) : end;
}

/** The end of a block entry's last line. Comments indented under an entry are its own. */
export function ownLinesEnd(text: string, entry: Entry): number {
  return endOfDeeperComments(text, valueEnd(text, entry), columnOf(text, entry.start));
}

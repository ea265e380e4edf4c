import { isSeq } from 'yaml';
import type { Document, ParsedNode } from 'yaml';
import { ProvisoError } from './errors.ts';
import type { Json, JsonPath } from './json.ts';
import { findPair, openYamlFile, readYamlFile, type YamlFile } from './yaml-file.ts';
import { quickValues } from './yaml-quick.ts';
import type { ReadOptions, ValueReader } from './yaml-value.ts';

export interface YamlDocument {
  value: Json;
  /** The line, from 1, of that key or item, or of its nearest ancestor that exists. */
  lineOf: (path: JsonPath) => number;
}

// A byte order mark stays in the text, so that an edited file keeps it.
const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export function decodeText(bytes: Uint8Array, source: string): string {
  try {
    return UTF8.decode(bytes);
  } catch {
    const isUtf16 = (bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] === 0xfe && bytes[1] === 0xff);
    const found = isUtf16 ? 'is UTF-16' : 'is not valid UTF-8';
    throw new ProvisoError('bad-yaml', `${source}: the file ${found}; it must be saved as UTF-8`);
  }
}

/**
 * Reads YAML or JSON as kubectl does, or by the YAML 1.2 core schema. An empty document has the value
 * null, and a text with nothing but comments counts as one. Errors never quote a value.
 */
export function parseYaml(text: string, source: string, options: Partial<ReadOptions> = {}): YamlDocument[] {
  return [...yamlDocuments(text, source, options)];
}

/** The same, one document at a time. */
export function yamlDocuments(
  text: string,
  source: string,
  options: Partial<ReadOptions> = {},
): IteratorObject<YamlDocument> {
  const settings = { schema: 'kubectl', ...options, keepSourceTokens: false } as const;
  const lineAt = lineFinder(() => readYamlFile(text, source, { ...settings, budget: undefined }));
  const values =
    quickValues(text, settings)?.values() ??
    openYamlFile(text, source, settings).documents.map(({ value }) => value);
  return values.map((value, index) => ({ value, lineOf: lineAt(index) }));
}

/** Syntax takes many times the memory of its values, and few files are asked for a line: those are read again. */
function lineFinder(read: () => YamlFile): (document: number) => YamlDocument['lineOf'] {
  let file: WeakRef<YamlFile> | undefined;
  return (document) => (path) => {
    const known = file?.deref() ?? read();
    file = new WeakRef(known);
    const syntax = known.documents[document]?.syntax;
    return syntax ? known.lines.linePos(offsetOf(known.reader, syntax, path)).line : 1;
  };
}

function offsetOf(reader: ValueReader, document: Document.Parsed, path: JsonPath): number {
  let node: ParsedNode | null = document.contents;
  let [offset] = (node ?? document).range;
  for (const step of path) {
    const child = node && childOf(reader, node, step);
    if (!child) break;
    [offset] = child.key.range;
    node = child.value;
  }
  return offset;
}

function childOf(
  reader: ValueReader,
  node: ParsedNode,
  step: string | number,
): { key: ParsedNode; value: ParsedNode | null } | undefined {
  if (typeof step === 'string') return findPair(reader, node, step);
  const list = reader.resolve(node);
  const item = isSeq(list) ? list.items[step] : undefined;
  return item && { key: item, value: item };
}

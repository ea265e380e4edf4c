import { isObject, type Json } from '../../util/json.ts';
import { escapeTemplate, quote } from './strings.ts';
import type { Document } from './syntax.ts';

const WIDEST_LIST = 80;

export interface Layout {
  document: Document;
  /** Of the line on which the value starts; undefined keeps the value on one line. */
  indent: string | undefined;
}

export function lineEndOf({ text }: Document): string {
  return /\r?\n/.exec(text)?.[0] ?? '\n';
}

export function indentStepOf({ text, syntax }: Document): string {
  return (syntax === 'native' ? undefined : /\n([ \t]+)\S/.exec(text)?.[1]) ?? '  ';
}

export function isIdentifier(name: string): boolean {
  return /^[A-Za-z_][\w-]*$/.test(name);
}

export function writeEntry(key: string, value: Json, layout: Layout, isAttribute = false): string {
  const written = writeValue(value, layout);
  if (layout.document.syntax !== 'native') return `${writeValue(key, layout)}: ${written}`;
  const isBare = isAttribute || (isIdentifier(key) && !/^(?:for|null|true|false)$/.test(key));
  return `${isBare ? key : quote(key)} = ${written}`;
}

/** Equals signs are lined up afterwards, with those around them. */
export function writeValue(value: Json, layout: Layout): string {
  const { document, indent } = layout;
  const isNative = document.syntax === 'native';
  if (typeof value === 'string' && isNative) return quote(value);
  if (typeof value === 'string')
    return JSON.stringify(document.syntax === 'json' ? value : escapeTemplate(value));
  if (typeof value !== 'object' || value === null) return String(value);

  const inner = { document, indent: indent === undefined ? undefined : indent + indentStepOf(document) };
  const [open, close] = isObject(value) ? '{}' : '[]';
  const items = isObject(value)
    ? Object.entries(value).map(([key, child]) => writeEntry(key, child ?? null, inner))
    : value.map((item) => writeValue(item, inner));
  if (items.length === 0) return `${open}${close}`;
  const line = items.join(', ');
  if (Array.isArray(value) && (indent === undefined || (line.length <= WIDEST_LIST && !line.includes('\n'))))
    return `[${line}]`;
  if (indent === undefined) return `{ ${line} }`;
  const hasComma = (index: number): boolean => (isNative ? Array.isArray(value) : index < items.length - 1);
  const lines = items.map((item, index) => `${inner.indent}${item}${hasComma(index) ? ',' : ''}`);
  return [open, ...lines, `${indent}${close}`].join(lineEndOf(document));
}

/** The heredoc with other lines, or undefined where it cannot hold the value exactly. */
export function rewriteHeredoc(heredoc: string, value: string): string | undefined {
  const [opening = '', ...old] = heredoc.split('\n');
  const closing = old.pop() ?? '';
  const lines = value.split('\n');
  if (heredoc.includes('\r') || lines.pop() !== '' || lines.length === 0) return undefined;
  if (/[^\P{C}\n\t]|[^\S \n\t]|[$%][$%]\{/u.test(value)) return undefined;
  if (lines.some((line) => line.trim() === closing.trim() || /^\s+$/.test(line))) return undefined;
  let indent = '';
  if (opening.startsWith('<<-')) {
    if (!lines.some((line) => /^\S/.test(line))) return undefined;
    const indents = old.flatMap((line) => /^[ \t]*(?=\S)/.exec(line) ?? []);
    indent = indents.toSorted((a, b) => a.length - b.length)[0] ?? '';
  }
  return [opening, ...lines.map((line) => line && indent + escapeTemplate(line)), closing].join('\n');
}

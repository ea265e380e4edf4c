import type { Json, JsonObject } from '../../util/json.ts';
import { isFilled } from './edit.ts';
import { literalLines, suitsLiteralBlock, writeScalar } from './scalar.ts';
import type { Style } from './style.ts';
import { indent } from './text.ts';

/** A key with its value or, without a key, a list item. */
export type Member = readonly [key: string | undefined, value: Json];

/** A value in block style: what follows its colon or dash, and the lines below, indented from its entry. */
export interface BlockText {
  head: string;
  body: string[];
}

export function membersOf(value: JsonObject | Json[]): Member[] {
  if (Array.isArray(value)) return value.map((item) => [undefined, item]);
  return Object.entries(value).map(([key, item]) => [key, item ?? null]);
}

export function blockMember([key, value]: Member, style: Style): string[] {
  const { head, body } = blockValue(value, key === undefined, style);
  if (key === undefined) return [style.dash + head, ...body];
  return [`${writeKey(key, style, false)}:${head && ' '}${head}`, ...body];
}

export function blockValue(value: Json, isItem: boolean, style: Style): BlockText {
  const width = isItem ? style.dash.length : style.indent;
  if (typeof value === 'string' && style.literalBlocks && suitsLiteralBlock(value)) {
    return { head: value.endsWith('\n') ? '|' : '|-', body: indent(literalLines(value), width) };
  }
  if (!isFilled(value)) return { head: inlineValue(value, style, false), body: [] };
  const lines = membersOf(value).flatMap((member) => blockMember(member, style));
  if (isItem) return { head: lines[0] ?? '', body: indent(lines.slice(1), width) };
  return { head: '', body: indent(lines, Array.isArray(value) ? style.listIndent : width) };
}

/** With the margin of the member's own line, JSON spreads over several lines. */
export function flowMember([key, value]: Member, style: Style, margin?: string): string {
  const text = flowValue(value, style, margin);
  if (key === undefined) return text;
  return `${writeKey(key, style, true)}:${style.quoteKeys ? style.afterColon : ' '}${text}`;
}

export function flowValue(value: Json, style: Style, margin?: string): string {
  if (!isFilled(value)) return inlineValue(value, style, true);
  const [open, padding, close] = Array.isArray(value)
    ? ['[', style.bracketPadding, ']']
    : ['{', style.bracePadding, '}'];
  if (margin === undefined || !style.json) {
    const members = membersOf(value).map((member) => flowMember(member, style));
    return open + padding + members.join(`,${style.afterComma}`) + padding + close;
  }
  const inner = margin + style.flowIndent;
  const members = membersOf(value).map((member) => style.eol + inner + flowMember(member, style, inner));
  return open + members.join(',') + style.eol + margin + close;
}

function inlineValue(value: Json, { quote, quoteStrings }: Style, inFlow: boolean): string {
  if (typeof value === 'object' && value !== null) return JSON.stringify(value);
  return writeScalar(value, { quote, alwaysQuote: quoteStrings, inFlow });
}

function writeKey(key: string, { quote, quoteKeys }: Style, inFlow: boolean): string {
  return writeScalar(key, { quote, alwaysQuote: quoteKeys, inFlow });
}

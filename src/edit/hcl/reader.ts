import type { Parser } from 'web-tree-sitter';
import { hclTokensIn } from '../../util/hcl-size.ts';
import { describeAmount, describeBytes, LIMITS } from '../../util/limits.ts';
import { yieldToEventLoop } from '../../util/time-slice.ts';
import { parseNative } from './parse.ts';
import { OPENING, unescapeTemplate } from './strings.ts';
import {
  attributeOf,
  type Document,
  type Entry,
  type Expression,
  faultAt,
  HclError,
  numberAt,
} from './syntax.ts';

export class HclReader {
  /** Each text gets a parser of its own, since the parsing of several may be under way. */
  readonly #newParser: () => Parser;

  constructor(newParser: () => Parser) {
    this.#newParser = newParser;
  }

  /** The name decides the syntax, as it does for Terraform. Throws HclError. */
  async document(path: string, text: string, name = path): Promise<Document> {
    if (text.length > LIMITS.hclBytes)
      throw new HclError(`more than ${describeBytes(LIMITS.hclBytes)} of text`);
    if (hclTokensIn(text) > LIMITS.hclTokens)
      throw new HclError(`more than ${describeAmount(LIMITS.hclTokens)} words and signs`);
    if (!name.endsWith('.json')) return this.reread({ path, syntax: 'native' }, text);
    const syntax = /\.(?:tf|tofu)\.json$/.test(name) ? 'json-templates' : 'json';
    return this.reread({ path, syntax }, text);
  }

  async reread({ path, syntax }: Pick<Document, 'path' | 'syntax'>, text: string): Promise<Document> {
    if (syntax === 'native') return { path, text, syntax, ...(await parseNative(this.#newParser(), text)) };
    return { path, text, syntax, root: await this.#json(text, syntax === 'json-templates'), tokens: [] };
  }

  async expression(source: string): Promise<Expression> {
    const { root } = await parseNative(this.#newParser(), `x = ${source}\n`);
    const expression = attributeOf(root, 'x');
    if (!expression) throw new HclError('a syntax error');
    return expression;
  }

  /** Parses a template. The ranges in the result do not refer to `source`. */
  async template(source: string): Promise<Expression> {
    let marker = 'END';
    while (source.includes(marker)) marker += marker;
    const read = await this.expression(`<<${marker}\n${source}\n${marker}`);
    if (read.kind === 'literal') return { ...read, value: String(read.value).slice(0, -1) };
    if (read.kind !== 'template') return read;
    const last = read.parts.at(-1);
    const parts = [...read.parts.slice(0, -1), typeof last === 'string' ? last.slice(0, -1) : (last ?? '')];
    return { ...read, parts: parts.filter((part) => part !== '') };
  }

  async #json(text: string, hasTemplates: boolean): Promise<Expression> {
    try {
      JSON.parse(text.replace(/^\ufeff/, ' '));
    } catch (error) {
      const position = /at position (\d+)/.exec(String(error))?.[1];
      throw position ? faultAt(text, Number(position), 'invalid JSON') : new HclError('invalid JSON');
    }
    const tokens = [...text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|[\w.+-]+/gs)];
    let next = 0;
    const read = async (depth: number): Promise<Expression> => {
      await yieldToEventLoop();
      const { 0: token = '', index: start = 0 } = tokens[next++] ?? {};
      if (depth > LIMITS.yamlDepth) throw faultAt(text, start, 'nesting too deep');
      if (token !== '{' && token !== '[') return this.#scalar(token, start, hasTemplates);
      const items: Expression[] = [];
      while (!/^[}\]]/.test(tokens[next]?.[0] ?? ']')) items.push(await read(depth + 1));
      const end = (tokens[next++]?.index ?? 0) + 1;
      if (token === '[') return { start, end, kind: 'tuple', items };
      const entries = items.flatMap((name, index): Entry[] => {
        const value = items[index + 1];
        if (index % 2 === 1 || !value) return [];
        const entry = { start: name.start, end: value.end, value };
        if (name.kind === 'literal') return [{ ...entry, key: String(name.value), step: String(name.value) }];
        return [
          { ...entry, key: undefined, computedKey: name, step: `(${text.slice(name.start, name.end)})` },
        ];
      });
      return { start, end, kind: 'object', entries };
    };
    const root = await read(0);
    if (root.kind !== 'object') throw new HclError('JSON that is not an object');
    return root;
  }

  async #scalar(token: string, start: number, hasTemplates: boolean): Promise<Expression> {
    const range = { start, end: start + token.length };
    if (/^[-\d]/.test(token)) return numberAt(range, token);
    if (!token.startsWith('"'))
      return { ...range, kind: 'literal', value: token === 'null' ? null : token === 'true' };
    const value = String(JSON.parse(token));
    if (!hasTemplates) return { ...range, kind: 'literal', value };
    if (!OPENING.test(value)) {
      // After a carriage return on its own Terraform stops undoing escapes, so the value is in doubt.
      const isClear = !/\r(?!\n)/.test(
        value.slice(0, Math.max(value.lastIndexOf('${'), value.lastIndexOf('%{'), 0)),
      );
      return isClear
        ? { ...range, kind: 'literal', value: unescapeTemplate(value) }
        : { ...range, kind: 'other', parts: [value] };
    }
    const template = await this.template(value);
    const [only, ...others] = template.kind === 'template' ? template.parts : [];
    const isReference = typeof only === 'object' && only.kind === 'reference' && others.length === 0;
    return { ...(isReference ? only : template), ...range };
  }
}

import type { Parser } from 'web-tree-sitter';
import { yieldToEventLoop } from '../../util/time-slice.ts';
import { dedent, OPENING, unescapeTemplate, unquote } from './strings.ts';
import { type Entry, type Expression, faultAt, numberAt, type Range, type Token } from './syntax.ts';
import { type Node, STRINGS, syntaxTreeOf } from './syntax-tree.ts';

const WRAPPERS = new Set(['literal_value', 'collection_value', 'template_expr', 'operation', 'for_expr']);
const POSTFIXES = new Set(['get_attr', 'index', 'splat']);

/** Reads HCL's native syntax into expressions. It uses the parser up. */
export async function parseNative(
  parser: Parser,
  text: string,
): Promise<{ root: Expression; tokens: Token[] }> {
  const { top, tokens } = await syntaxTreeOf(parser, text);
  if (top?.type === 'object') throw faultAt(text, top.start, 'JSON in a file not named `.json`');
  await yieldToEventLoop();
  return { root: new Reader(text).body({ start: 0, end: text.length }, top), tokens };
}

class Reader {
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  body(range: Range, node: Node | undefined): Expression {
    const seen = new Set<string>();
    let blocks = 0;
    const entries = (node?.children ?? []).map(({ type, start, end, children }): Entry => {
      const key = this.#source(children[0]);
      if (type === 'attribute') {
        if (seen.has(key)) throw faultAt(this.#text, start, `a second \`${key}\``);
        seen.add(key);
        return { start, end, key, step: key, value: this.#sequence(children.slice(2)) };
      }
      const open = children.findIndex((child) => child.type === 'block_start');
      const labels = children
        .slice(1, open)
        .map((label) => unquote(this.#source(label).replace(/^\s*"|"$/g, '')));
      const inside = children.find((child) => child.type === 'body');
      const value = this.body({ start: children[open]?.start ?? start, end }, inside);
      return { start, end, key, labels, step: `#${blocks++}`, value };
    });
    return { ...range, kind: 'body', entries };
  }

  #source(node: Range | undefined): string {
    return node ? this.#text.slice(node.start, node.end) : '';
  }

  #expression(node: Node): Expression {
    const { type, children } = node;
    const range = { start: node.start, end: node.end };
    if (WRAPPERS.has(type) && children[0]) return this.#expression(children[0]);
    if (STRINGS.has(type)) return this.#string(node);
    const inner = (parent: Node | undefined): Expression[] =>
      (parent?.children ?? [])
        .filter((child) => child.type === 'expression')
        .map((it) => this.#expression(it));
    switch (type) {
      case 'numeric_lit':
        return numberAt(range, this.#source(node));
      case 'bool_lit':
      case 'null_lit':
        return {
          ...range,
          kind: 'literal',
          value: type === 'null_lit' ? null : this.#source(node) === 'true',
        };
      case 'tuple':
        return { ...range, kind: 'tuple', items: inner(node) };
      case 'object': {
        const elements = children.filter((child) => child.type === 'object_elem');
        return { ...range, kind: 'object', entries: elements.map((element) => this.#element(element)) };
      }
      case 'function_call': {
        const list = children.find((child) => child.type === 'function_arguments');
        const name = this.#source(children[0]).replace(/^core::/, '');
        const spread = list?.children.at(-1)?.type === 'ellipsis';
        return { ...range, kind: 'call', name, items: inner(list), spread };
      }
      case 'for_tuple_expr':
      case 'for_object_expr':
      case 'template_for':
      case 'template_if':
        return this.#directive(node);
      default:
        return this.#sequence(children);
    }
  }

  #directive(node: Node): Expression {
    const range = { start: node.start, end: node.end };
    // White space is part of a template's text, and no node holds it.
    const parts = [node.type.startsWith('template') ? this.#source(node) : '', ...this.#parts(node.children)];
    const intro = node.children.find(({ type }) => type === 'for_intro' || type === 'template_for_start');
    const over = intro?.children.find(({ type }) => type === 'expression');
    if (!intro || !over) return { ...range, kind: 'other', parts };
    const names = intro.children
      .filter(({ type }) => type === 'identifier')
      .map((name) => this.#source(name));
    return { ...range, kind: 'other', parts, loop: { names, over: this.#expression(over) } };
  }

  #element({ start, end, children }: Node): Entry {
    const [name, value] = [this.#sequence(children.slice(0, 1)), this.#sequence(children.slice(2))];
    const isBare = name.kind === 'reference' && name.path.length === 1;
    if (!isBare && name.kind !== 'literal')
      return { start, end, key: undefined, computedKey: name, step: `(${this.#source(name)})`, value };
    const key = name.kind === 'literal' ? String(name.value) : this.#source(name);
    return { start, end, key, step: key, value };
  }

  /** The grammar lists a term's `.name` and `[index]` beside it, among the operators. */
  #sequence(nodes: Node[]): Expression {
    const range = { start: nodes[0]?.start ?? 0, end: nodes.at(-1)?.end ?? 0 };
    const parts = this.#parts(nodes);
    const [first, second] = parts;
    if (parts.length === 1 && typeof first === 'object') return first;
    if (parts.length === 2 && first === '-' && typeof second === 'object' && second.kind === 'literal')
      if (typeof second.value === 'number') return { ...range, kind: 'literal', value: 0 - second.value };
    return { ...range, kind: 'other', parts };
  }

  #parts(nodes: Node[]): (string | Expression)[] {
    const parts: (string | Expression)[] = [];
    let open: (Expression & { kind: 'reference' }) | undefined;
    for (const node of nodes) {
      if (open && POSTFIXES.has(node.type)) {
        this.#extend(open, node);
        open.end = node.end;
        continue;
      }
      const { start, end } = node;
      open = undefined;
      if (node.type === 'variable_expr')
        open = { start, end, kind: 'reference', path: [this.#source(node)], indexes: [] };
      const isWord = node.children.length === 0 && !node.type.endsWith('_lit');
      parts.push(open ?? (isWord ? this.#source(node) : this.#expression(node)));
    }
    return parts;
  }

  #extend(reference: Expression & { kind: 'reference' }, node: Node): void {
    if (node.type === 'get_attr') reference.path.push(this.#source(node.children[1]));
    else if (node.type === 'legacy_index') reference.path.push(this.#source(node).slice(1).trim());
    else if (node.type === 'new_index') {
      const index = this.#sequence(node.children.slice(1, -1));
      reference.path.push(index.kind === 'literal' ? String(index.value) : null);
      if (index.kind !== 'literal') reference.indexes.push(index);
    } else {
      if (node.type.endsWith('_splat')) reference.path.push(null);
      for (const child of node.children) this.#extend(reference, child);
    }
  }

  #string(node: Node): Expression {
    const range = { start: node.start, end: node.end };
    const isHeredoc = node.type === 'heredoc_template';
    const inside = isHeredoc ? this.#heredocLines(node) : { start: node.start + 1, end: node.end - 1 };
    const decode = isHeredoc ? unescapeTemplate : unquote;
    const parts: (string | Expression)[] = [];
    let { start } = inside;
    for (const child of node.children) {
      if (child.type !== 'template_interpolation' && child.type !== 'template_directive') continue;
      const isPlain = child.type === 'template_interpolation' && child.children.length === 3;
      const opening = this.#text.slice(start, child.end).search(OPENING) + start;
      parts.push(decode(this.#text.slice(start, opening)));
      parts.push(this.#sequence(isPlain ? child.children.slice(1, 2) : child.children));
      start = child.end;
    }
    const rest = decode(this.#text.slice(start, inside.end));
    // Such as a line that the grammar takes for text, and Terraform for code.
    if (OPENING.test(this.#text.slice(start, inside.end)))
      throw faultAt(this.#text, start, 'a string that cannot be read');
    const isIndented = this.#text.startsWith('<<-', node.start);
    if (parts.length === 0) return { ...range, kind: 'literal', value: isIndented ? dedent(rest) : rest };
    return { ...range, kind: 'template', parts: [...parts, rest].filter((part) => part !== '') };
  }

  /** Also makes sure that the heredoc ends where Terraform ends it, so that no block hides in it. */
  #heredocLines(node: Node): Range {
    const marker = this.#source(node.children[1]).trim();
    const lines = this.#source(node).split('\n');
    const last = lines.findIndex((line) => line.replaceAll('\u0085', ' ').trim() === marker);
    if (last !== lines.length - 1) throw faultAt(this.#text, node.start, 'a heredoc whose end is unclear');
    return { start: node.start + (lines[0]?.length ?? 0) + 1, end: node.end - (lines[last]?.length ?? 0) };
  }
}

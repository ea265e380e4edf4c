import type { Parser, Tree, TreeCursor } from 'web-tree-sitter';
import { LIMITS } from '../../util/limits.ts';
import { isSliceOver, yieldToEventLoop } from '../../util/time-slice.ts';
import { faultAt, HclError, type Range, type Token } from './syntax.ts';

export interface Node extends Range {
  type: string;
  children: Node[];
}

const DEEPEST = 400;
export const STRINGS = new Set(['string_lit', 'quoted_template', 'heredoc_template']);
const TOKENS: Record<string, Token['kind']> = {
  '=': 'equals',
  comment: 'comment',
  ...Object.fromEntries(['{', '[', '('].map((bracket) => [bracket, 'open'])),
  ...Object.fromEntries(['}', ']', ')'].map((bracket) => [bracket, 'close'])),
};

/** Parses HCL's native syntax into plain objects, a slice of time at a time. It uses the parser up. */
export async function syntaxTreeOf(
  parser: Parser,
  text: string,
): Promise<{ top: Node | undefined; tokens: Token[] }> {
  let tree: Tree | undefined;
  let cursor: TreeCursor | undefined;
  try {
    if (text.includes('\0')) throw faultAt(text, text.indexOf('\0'), 'a NUL character');
    const carriageReturn = text.search(/\r(?!\n)/);
    if (carriageReturn >= 0) throw faultAt(text, carriageReturn, 'a carriage return without a line feed');
    tree = await parseInSlices(parser, masked(text));
    cursor = tree.walk();
    const copied = await copy(cursor, text);
    if (tree.rootNode.hasError) throw new HclError('a syntax error');
    return copied;
  } finally {
    // WebAssembly's memory is not collected.
    cursor?.delete();
    tree?.delete();
    parser.delete();
  }
}

/** A parser that was stopped goes on where it was. Recovery from syntax errors takes quadratic time, hence the limit. */
async function parseInSlices(parser: Parser, text: string): Promise<Tree> {
  for (let spent = 0; spent < LIMITS.hclSeconds * 1000;) {
    await yieldToEventLoop();
    const start = performance.now();
    const tree = parser.parse(text, null, { progressCallback: isSliceOver });
    if (tree) return tree;
    spent += performance.now() - start;
  }
  throw new HclError(`text that takes more than ${LIMITS.hclSeconds} s to parse`);
}

/**
 * The grammar misreads `$$${`, `1e3`, and a heredoc's end at the end of the file. It gets placeholders
 * at the same offsets, and values are read from the real text.
 */
function masked(text: string): string {
  const plain = text.replace(/\$\$\{|%%\{/g, '___');
  return `${plain.replace(/(?<![\w.])\d+[eE][-+]?\d+/g, (number) => '1'.repeat(number.length))}\n`;
}

async function copy(cursor: TreeCursor, text: string): Promise<{ top: Node | undefined; tokens: Token[] }> {
  const tokens: Token[] = [];
  const root = nodeAt(cursor, text);
  const parents = [{ node: root, inString: false }];
  for (let hasNode = cursor.gotoFirstChild(); hasNode;) {
    if (isSliceOver()) await yieldToEventLoop();
    const { node: parent, inString } = parents.at(-1) ?? { node: root, inString: false };
    const node = nodeAt(cursor, text);
    if (parents.length > DEEPEST) throw faultAt(text, node.start, 'nesting too deep');
    if (node.type !== 'comment') parent.children.push(node);
    // Terraform would read this comment as text, and run what it interpolates.
    else if (STRINGS.has(parent.type) || /^template_(?:literal|if|for)$/.test(parent.type))
      throw faultAt(text, node.start, 'a string that cannot be read');
    const isString = STRINGS.has(node.type);
    const hasChildren = cursor.gotoFirstChild();
    if (!inString && (isString || !hasChildren))
      tokens.push({ kind: TOKENS[node.type] ?? 'word', start: node.start, end: node.end });
    if (hasChildren) parents.push({ node, inString: inString || isString });
    else
      while (hasNode && !cursor.gotoNextSibling())
        hasNode = cursor.gotoParent() && parents.pop()?.node !== root;
  }
  return { top: root.children[0], tokens };
}

function nodeAt(cursor: TreeCursor, text: string): Node {
  const node: Node = { type: cursor.nodeType, start: cursor.startIndex, end: cursor.endIndex, children: [] };
  if (node.type !== 'ERROR' && !cursor.nodeIsMissing) return node;
  const hasOddSpace = text.slice(node.start, node.end).includes('\u00a0');
  throw faultAt(
    text,
    node.start,
    hasOddSpace ? 'a syntax error, perhaps a no-break space,' : 'a syntax error',
  );
}

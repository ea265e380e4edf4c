import { Lexer } from 'yaml';

/** The part of the library's lexer that it keeps private. A test holds it to this. */
interface Internals {
  buffer: string;
  pos: number;
  indentNext: number;
  parseQuotedScalar: () => Generator<string, unknown>;
}

const ENDS_ITS_LINE = /(?:"[^"\\]*(?:\\[^][^"\\]*)*"|'[^']*(?:''[^']*)*')[ \t]*(?:#|\r?\n|$)/y;

/**
 * Go's parser, which kubectl, Helm and Kustomize use, lets a quoted text go on in lines of any indentation. The
 * library follows the specification and does not, and has no option for it.
 */
export function lexerLikeGo(): Lexer {
  const lexer = new Lexer();
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion
  const inside = lexer as unknown as Internals;
  const strictly = inside.parseQuotedScalar.bind(lexer);
  inside.parseQuotedScalar = function* parseQuotedScalar() {
    const { indentNext } = inside;
    ENDS_ITS_LINE.lastIndex = inside.pos;
    // A quote that was never closed is still reported at its own line.
    if (ENDS_ITS_LINE.test(inside.buffer)) inside.indentNext = 0;
    const next = yield* strictly();
    inside.indentNext = indentNext;
    return next;
  };
  return lexer;
}

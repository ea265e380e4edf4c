import { Composer, Parser } from 'yaml';
import type { CST, Document, ErrorCode, LineCounter } from 'yaml';
import { describeAmount, LIMITS } from '../util/limits.ts';
import type { YamlBudget } from './budget.ts';
import { lexerLikeGo } from './lexer.ts';

export const TOO_DEEP = `nested more than ${LIMITS.yamlDepth} levels deep`;
export const TOO_MUCH = `more than ${describeAmount(LIMITS.yamlTokens)} tokens of YAML`;
const TOO_LONG = `a document has more than ${describeAmount(LIMITS.documentTokens)} tokens`;
const TOO_MANY = `more than ${describeAmount(LIMITS.renderedObjects)} documents`;

/** Throws the error for a fault at an offset in the text. */
export type Refuse = (offset: number, cause: string, code?: 'too-large') => never;

// The library's own messages quote the text, which may hold secrets.
const CAUSES: Partial<Record<ErrorCode, string>> = {
  ALIAS_PROPS: 'an alias cannot have an anchor or a tag',
  BAD_ALIAS: 'an anchor or alias has no name; quote a value that starts with & or *',
  BAD_DIRECTIVE: 'a % directive is not valid',
  BAD_DQ_ESCAPE: 'unknown escape in a double-quoted string; double the backslash or use single quotes',
  BAD_INDENT: 'wrong indentation, or a bracket that is not closed',
  BAD_PROP_ORDER: 'an anchor or tag stands before its indicator',
  BAD_SCALAR_START: 'a value that starts with a reserved character must be quoted',
  BLOCK_AS_IMPLICIT_KEY: 'a map or list cannot start here; check the indentation, and quote values with ": "',
  BLOCK_IN_FLOW: 'an indented map or list cannot stand inside brackets; a comma may be missing',
  KEY_OVER_1024_CHARS: 'a key is longer than 1024 characters',
  MISSING_CHAR: 'a closing quote or bracket, a colon, a comma, a dash or a space is missing',
  MULTILINE_IMPLICIT_KEY: 'a key must fit on one line; a colon may be missing',
  MULTIPLE_ANCHORS: 'a value has more than one anchor',
  MULTIPLE_TAGS: 'a value has more than one tag',
  TAB_AS_INDENT: 'a tab is used for indentation; use spaces',
  TAG_RESOLVE_FAILED: 'a tag is not valid; quote a value that starts with !',
  UNEXPECTED_TOKEN: 'unexpected text; check the indentation, quotes and brackets',
};

/** The syntax tree of each document, with every scalar left as text. */
export function* composeDocuments(
  text: string,
  lines: LineCounter,
  keepSourceTokens: boolean,
  budget: YamlBudget,
  refuse: Refuse,
): Generator<Document.Parsed> {
  const composer = new Composer({
    schema: 'failsafe',
    resolveKnownTags: false,
    merge: false,
    // The library's check is quadratic. Duplicates are found while the value is built.
    uniqueKeys: false,
    keepSourceTokens,
  });
  const documents = composer.compose(tokenize(text, lines, budget, refuse), true, text.length);
  for (let count = 1; ; count++) {
    const { done, value: document } = withoutStackTraces(() => documents.next());
    if (done) return;
    const [error] = document.errors;
    if (error) refuse(error.pos[0], CAUSES[error.code] ?? 'not valid YAML');
    if (count > LIMITS.renderedObjects) refuse(document.range[0], TOO_MANY, 'too-large');
    yield document;
  }
}

/** The library makes an Error for every fault and warning, and their traces would cost more than the parsing. */
function withoutStackTraces<T>(work: () => T): T {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return work();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Drives the parser by hand, to stop at deep nesting before anything recurses into it. */
function* tokenize(
  text: string,
  lines: LineCounter,
  budget: YamlBudget,
  refuse: Refuse,
): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  // The library mistakes a byte order mark for content when a list or an indented line follows it.
  parser.offset = text.startsWith('\uFEFF') ? 1 : 0;
  let held = 0;
  for (const lexeme of lexerLikeGo().lex(text.slice(parser.offset))) {
    if (--budget.tokens < 0) refuse(parser.offset, TOO_MUCH, 'too-large');
    if (++held > LIMITS.documentTokens) refuse(parser.offset, TOO_LONG, 'too-large');
    for (const token of parser.next(lexeme)) {
      if (token.type === 'document') held = 0;
      yield token;
      // Only the first fault is reported.
      if (token.type === 'error') return;
    }
    // Besides collections, the stack holds the document and one scalar.
    if (parser.stack.length > LIMITS.yamlDepth + 2) refuse(parser.offset, TOO_DEEP);
  }
  yield* parser.end();
}

import { INTERPOLATION } from './literals.ts';
import { matchAt, type Span } from './spans.ts';

const OPENING_QUOTE = /(\\{0,7})("""|'''|["'])/y;
const LEADING_INTERPOLATION = new RegExp(INTERPOLATION, 'iy');
const LINE = /\r?\n([ \t]*)([^\r\n]*)/y;

/** What ends a value that has no quotes. */
export const ENDS = {
  // A password may hold `&`, `;` or `,`, so they end it only before the next setting.
  word: /[\s"'`]|\\+[nrt"]|[;&,](?=[\w .-]{1,40}[=:])|[;,.:)}\]]{1,5}(?=[\s"'`]|$)|<\/|$/g,
  assignment: /[\r\n]|\\n| #|[ ;&,](?= ?[\w.-][\w.-]{0,40}=)|;(?=[\w ]{1,40}=|\s|$)|$/g,
  line: /[\r\n]| #|$/g,
  element: /<\/|\]\]>|<(?=[a-z!])|$/g,
};

/** The inside of the quotes that open here. They may be escaped, as in JSON that a log line quotes. */
export function quotedAt(text: string, position: number): { span: Span; next: number } | undefined {
  const [opening, escapes = '', quote = ''] = matchAt(OPENING_QUOTE, text, position) ?? [];
  if (opening === undefined) return undefined;
  const start = position + opening.length;
  for (let at = text.indexOf(quote, start); at >= 0; at = text.indexOf(quote, at + 1)) {
    let backslashes = 0;
    while (text[at - backslashes - 1] === '\\') backslashes++;
    // YAML and SQL write a single quote twice.
    if (quote === "'" && text[at + 1] === "'" && at > start) at++;
    else if (backslashes % (2 * escapes.length + 2) === escapes.length)
      return { span: [start, at - escapes.length], next: at + quote.length };
  }
  const span = plainAt(text, start, ENDS.line);
  return { span, next: span[1] };
}

export function plainAt(text: string, start: number, end: RegExp): Span {
  const skipped = matchAt(LEADING_INTERPOLATION, text, start)?.[0].length ?? 0;
  return [start, matchAt(end, text, start + skipped)?.index ?? text.length];
}

/** The lines after `position` that are indented by more than `indent`, or are list items at that depth. */
export function* linesBelow(text: string, position: number, indent: number): Generator<Span> {
  for (let at = position, line; (line = matchAt(LINE, text, at));) {
    const [whole, spaces = '', content = ''] = line;
    at += whole.length;
    if (content === '') continue;
    if (spaces.length + Number(content.startsWith('- ')) <= indent) return;
    yield [at - content.length, at];
  }
}

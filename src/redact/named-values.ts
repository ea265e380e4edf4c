import { AUTH_SCHEME, isCredential } from './literals.ts';
import { type Sensitivity, sensitivityOf } from './names.ts';
import { ENDS, linesBelow, plainAt, quotedAt } from './scalars.ts';
import { matchAt, type Span } from './spans.ts';

/** A name in a text, which may have a credential after it. */
interface Name {
  text: string;
  start: number;
  end: number;
  sensitivity: Sensitivity;
}

// What stands between a name and its value.
const VALUE_KEY =
  /\\{0,7}["']?(?:<\/(?:name|key)>)?[\s,]{0,200}<?\\{0,7}["']?value\\{0,7}["']?(?:(?<=<value)>|[ \t]{0,9}[:=][ \t]*)/iy;
const END_OF_TAG = /(?: [^<>]{0,200})?(?<!\/)>\s*(?:<!\[CDATA\[)?/y;
const ASSIGNMENT = /(\\{0,7}["']\]?)?[ \t]*(=>|:=|=(?!=)|:(?!:|\/\/))([ \t]*)/y;
const NEXT_ARGUMENT = /\\{0,7}["']?(?:,\s*|\r?\n[ \t]*- +|[ \t]+(?:\\\r?\n[ \t]*)?)(?![\s-])/y;
const SPACE = /[ \t]+(?:is )?/y;

// What stands before a name.
const LINE_START = /(?<=^([ \t#-]{0,200})(?:export |set |ENV |ARG )?["']?)/my;
const NAME_KEY = /(?<=^([ -]{0,200})name: ["']?)/my;
const VALUE_BEFORE = /(?<=\bvalue["']?: ?["']?([^\s"',]{1,500})["']?,?\s{0,100}["']?name["']?: ?["']?)/dy;

const BLOCK_SCALAR = /[|>][\d+-]{0,2}[ \t]*(?=\r?\n)/y;
const YAML_PROPERTY = /(?:&[a-z][\w-]{0,50}|!!\w{1,10}) +/iy;
const COLLECTION = /[[{](?:[\s"'\\[\]}]|[\w-]{1,100}:)|map\[|&?\w{0,50}\{(?:\w{1,50}:|\})/y;
const MESSAGE =
  /\b(?:must|should|not|cannot|invalid|required|expired|failed|missing|denied|refused|unable|error|unexpected|unauthorized|forbidden)\b|^(?:an?|the|to|is|or|and|for|with|in|flag|option|instead)$/i;

/**
 * Values that follow a credential's name, in JSON, YAML, INI, XML, shell, a query, a header or a list of arguments.
 * No parser is used, because such text is usually a part of a message, a template or a file that does not parse.
 */
export function namedValueSpans(text: string): Span[] {
  const spans: Span[] = [];
  const words = /[\w./-]+/g;
  for (let word; (word = words.exec(text));) {
    const sensitivity = sensitivityOf(word[0]);
    if (sensitivity === 'none') continue;
    for (const span of valuesOf({ text, start: word.index, end: words.lastIndex, sensitivity })) {
      spans.push(span);
      // What is hidden is not searched again, which keeps the search linear.
      words.lastIndex = Math.max(words.lastIndex, span[1]);
    }
  }
  return spans;
}

function valuesOf(name: Name): Span[] {
  const { text, start, end } = name;
  const after = (separator: RegExp): number | undefined => {
    const match = matchAt(separator, text, end);
    return match ? end + match[0].length : undefined;
  };

  const earlier = matchAt(VALUE_BEFORE, text, start)?.indices?.[1];
  const paired = after(VALUE_KEY);
  if (paired !== undefined) {
    const ending =
      text[paired - 1] === '>'
        ? ENDS.element
        : text.slice(end, paired).includes('\n')
          ? ENDS.line
          : ENDS.word;
    return scalarAt(name, paired, ending, matchAt(NAME_KEY, text, start)?.[1]?.length);
  }
  if (earlier) return judged(name, earlier);

  const content = text[start - 1] === '<' ? after(END_OF_TAG) : undefined;
  if (content !== undefined)
    return judged(name, plainAt(text, content, ENDS.element)).filter(([, stop]) =>
      /^(?:<\/|\]\]>)/.test(text.slice(stop, stop + 3)),
    );

  const assignment = matchAt(ASSIGNMENT, text, end);
  if (assignment) return assignedValues(name, assignment);

  // `--password VALUE`, and `define('DB_PASSWORD', 'VALUE')`.
  const argument = text[start] === '-' || text[start - 2] === '(' ? after(NEXT_ARGUMENT) : undefined;
  if (argument !== undefined) return scalarAt(name, argument, ENDS.word);

  const next = name.sensitivity === 'certain' ? after(SPACE) : undefined;
  if (next === undefined) return [];
  // A directive such as `requirepass VALUE` fills its line. In a sentence, any word may follow.
  const isDirective = matchAt(LINE_START, text, start) && matchAt(/\S{1,500}[ \t]*$/my, text, next);
  const isSql = /password$/i.test(text.slice(start, end)) && text[next] === "'";
  return scalarAt(isDirective || isSql ? name : doubted(name), next, ENDS.word);
}

function assignedValues(name: Name, [separator, closingQuote, operator, space]: RegExpExecArray): Span[] {
  const { text, start, end } = name;
  const position = end + separator.length;
  const indent = matchAt(LINE_START, text, start)?.[1]?.length;
  const before = text[start - 1] ?? '';
  const isQuoted = /^\\*["']/.test(text.slice(position, position + 8));

  // An image's tag, a host's port and the parts of an ARN also follow a colon.
  if (operator === ':' && !space && !closingQuote && !isQuoted && !/^[\r\n]/.test(text[position] ?? '')) {
    const isAddress =
      before === ':' ||
      /[./]/.test(text.slice(start, end)) ||
      matchAt(/v?\d+(?:[./\s"',]|$)/y, text, position);
    return isAddress || name.sensitivity !== 'certain' ? [] : scalarAt(doubted(name), position, ENDS.word);
  }
  // The name and its value share one pair of quotes: `-H "X-Api-Key: VALUE"`.
  if (/["']/.test(before) && !closingQuote) {
    if (text[position] === before) return [];
    return scalarAt(
      name,
      position,
      before === '"' ? /\\*"|\\n|[\r\n]|[ ;&](?=[\w.-]{1,40}=)|$/g : /['\r\n]|$/g,
    );
  }
  if (indent !== undefined && text[start] !== '-')
    return scalarAt(name, position, operator === ':' ? ENDS.line : ENDS.assignment, indent);
  // In `cannot read token: permission denied`, the colon is a sentence's.
  const isSentence =
    operator === ':' &&
    !closingQuote &&
    !isQuoted &&
    !/[{,] ?$/.test(text.slice(Math.max(0, start - 2), start));
  return space && operator === '=' && separator === `=${space}`
    ? []
    : scalarAt(isSentence ? doubted(name) : name, position, ENDS.word);
}

/** `indent` is the name's, where the value may go on below it. */
function scalarAt(name: Name, from: number, ending: RegExp, indent?: number): Span[] {
  const { text } = name;
  const position = from + (matchAt(YAML_PROPERTY, text, from)?.[0].length ?? 0);
  const quoted = quotedAt(text, position);
  if (quoted) return text[quoted.span[0]] === ' ' ? [] : judged(name, quoted.span);
  if (text[position] === '[' && !text.startsWith('[redacted]', position)) {
    const items = itemsAt(name, position + 1);
    if (items) return items;
  }
  if (matchAt(COLLECTION, text, position)) return [];

  if (indent !== undefined) {
    const header = matchAt(BLOCK_SCALAR, text, position)?.[0];
    if (header !== undefined) return blockAt(name, position + header.length, indent);
    if (/[\r\n]/.test(text[position] ?? '')) return nestedAt(name, position, indent);
  }
  const start = position + (AUTH_SCHEME.exec(text.slice(position, position + 20))?.[0].length ?? 0);
  const [whole, word] = [plainAt(text, start, ending), plainAt(text, start, ENDS.word)];
  const value = text.slice(...whole);
  if (value.length < 500 && MESSAGE.test(value) && /^[a-z]+$| /i.test(value))
    return judged(doubted(name), word);
  // In `TOKEN=VALUE ./run`, the rest of the line is a command. A passphrase would go on with more words.
  const first = ending === ENDS.assignment && text[word[1]] === ' ' ? judged(doubted(name), word) : [];
  return first.length > 0 ? first : judged(name, whole);
}

/** The strings of a list in brackets, or undefined if it is no such list. */
function itemsAt(name: Name, start: number): Span[] | undefined {
  const { text } = name;
  const items: Span[] = [];
  for (
    let at = start, item;
    (item = quotedAt(text, at + (matchAt(/[\s,]*/y, text, at)?.[0].length ?? 0)));
    at = item.next
  )
    items.push(item.span);
  return items.length > 0 ? items.flatMap((item) => judged(name, item)) : undefined;
}

function blockAt(name: Name, position: number, indent: number): Span[] {
  // Under a name such as `auth`, a block of several lines is a file, whose own settings are judged in turn.
  const lines = [
    ...linesBelow(name.text, position, indent).take(name.sensitivity === 'certain' ? Infinity : 2),
  ];
  const [first, last] = [lines[0], lines.at(-1)];
  return first && last ? judged(name, [first[0], last[1]]) : [];
}

/** A value on the next line, the items of a list, or a map's `value`. */
function nestedAt(name: Name, position: number, indent: number): Span[] {
  const spans: Span[][] = [];
  for (const [start, end] of linesBelow(name.text, position, indent)) {
    const value = start + (matchAt(/- +|value: +/y, name.text, start)?.[0].length ?? 0);
    if (/:(?: |$)|^#/.test(name.text.slice(value, end))) break;
    spans.push(scalarAt(name, value, ENDS.line));
  }
  return spans.flat();
}

function doubted(name: Name): Name {
  return { ...name, sensitivity: 'possible' };
}

function judged({ text, sensitivity }: Name, [start, end]: Span): Span[] {
  const value = text.slice(start, end).trimEnd();
  const scheme = AUTH_SCHEME.exec(value)?.[0].length ?? 0;
  return isCredential(sensitivity, value) ? [[start + scheme, start + value.length]] : [];
}

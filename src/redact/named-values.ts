import { describesCredential, sensitivityOf } from './names.ts';
import { ENDS, linesBelow, plainAt } from './scalars.ts';
import { matchAt, type Span } from './spans.ts';
import { doubted, judged, type Name, scalarAt } from './value-spans.ts';

// What stands between a name and its value.
const VALUE_KEY =
  /\\{0,7}["']?(?:<\/(?:name|key)>)?[\s,]{0,200}(?:#.{0,200}\n[ \t]{0,200}){0,5}<?\\{0,7}["']?value\\{0,7}["']?(?:(?<=<value)>|[ \t]{0,9}[:=][ \t]*)/iy;
const END_OF_TAG = /["']?(?: [^<>]{0,200})?(?<!\/)>\s*(?:<!\[CDATA\[)?/y;
const ASSIGNMENT = /(\\{0,7}["']\]?)?[ \t]*(=>|:=|=(?!=)|:(?!:|\/\/))([ \t]*)/y;
const NEXT_ARGUMENT = /\\{0,7}["']?(?:,\s*|\r?\n[ \t]*- +|[ \t]+(?:\\\r?\n[ \t]*)?)(?![\s-])/y;
const SPACE = /[ \t]+(?:is )?/y;

// What stands before a name.
const LINE_START = /(?<=^([ \t#-]{0,200})(?:export |set |ENV |ARG )?["']?)/my;
const IN_TAG = /(?<=<(?:\w{1,20}:|\w{1,30} (?:name|key)=["'])?)/y;
const NAME_KEY = /(?<=^([ -]{0,200})name: ["']?)/my;
const VALUE_BEFORE = /(?<=\bvalue["']?: ?["']?([^\s"',]{1,500})["']?,?\s{0,100}["']?name["']?: ?["']?)/dy;

const MAP_START = /["']?:[ \t]*(?:\{(?!\{)([^{}]{0,2000})|(?=\r?\n))/y;
const MEMBER = /(?<=^|[,\s])["']?([\w.@-]{1,100})["']?(?:: +|(?<="):)["']?([^\s"',]+)/dg;
const MOST_MEMBERS = 30;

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
    const name = { text, start: word.index, end: words.lastIndex, sensitivity };
    spans.push(...membersOf(name));
    for (const span of valuesOf(name)) {
      spans.push(span);
      // What is hidden is not searched again, which keeps the search linear.
      words.lastIndex = Math.max(words.lastIndex, span[1]);
    }
  }
  return spans;
}

/** The random values in a map such as `passwords`, whose keys may be the names of users. */
function membersOf(name: Name): Span[] {
  const { text, start, end } = name;
  const [opening, flow] = matchAt(MAP_START, text, end) ?? [];
  const indent = matchAt(LINE_START, text, start)?.[1]?.length;
  if (opening === undefined || (flow === undefined && indent === undefined)) return [];
  const from = end + opening.length - (flow?.length ?? 0);
  const parts: Span[] =
    flow === undefined
      ? [...linesBelow(text, from, indent ?? 0).take(MOST_MEMBERS)]
      : [[from, from + flow.length]];
  return parts.flatMap(([first, last]) =>
    [...text.slice(first, Math.min(last, first + 2000)).matchAll(MEMBER)].flatMap(
      ({ 1: key = '', indices }) => {
        const [valueStart = 0, valueEnd = 0] = indices?.[2] ?? [];
        return describesCredential(key) ? [] : judged(doubted(name), [first + valueStart, first + valueEnd]);
      },
    ),
  );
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

  const content = matchAt(IN_TAG, text, start) ? after(END_OF_TAG) : undefined;
  if (content !== undefined) {
    const span = plainAt(text, content, ENDS.element);
    // Without a closing tag, `<password>` is a placeholder.
    return matchAt(/<\/|\]\]>/y, text, span[1]) ? judged(name, span) : [];
  }

  const assignment = matchAt(ASSIGNMENT, text, end);
  if (assignment) return assignedValues(name, assignment);

  // `--password VALUE`, and `define('DB_PASSWORD', 'VALUE')`.
  const argument = text[start] === '-' || text[start - 2] === '(' ? after(NEXT_ARGUMENT) : undefined;
  if (argument !== undefined) return scalarAt(name, argument, ENDS.word);

  // `setPassword("VALUE")`.
  if (matchAt(/\(["']/y, text, end)) return scalarAt(doubted(name), end + 1, ENDS.word);

  const next = after(SPACE);
  if (next === undefined) return [];
  // A directive such as `requirepass VALUE` fills its line, or ends in a semicolon. In a sentence, any word may follow.
  const isDirective =
    matchAt(/[^\s;]{1,500};/y, text, next) ??
    (matchAt(LINE_START, text, start) && matchAt(/\S{1,500}[ \t]*$/my, text, next));
  const isSql = /password$/i.test(text.slice(start, end)) && text[next] === "'";
  if (isSql || (isDirective && matchAt(LINE_START, text, start))) return scalarAt(name, next, ENDS.word);
  return isDirective || name.sensitivity === 'certain' ? scalarAt(doubted(name), next, ENDS.word) : [];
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

import { isCredential } from './literals.ts';
import { linesBelow, quotedAt } from './scalars.ts';
import { matchAt, type Span } from './spans.ts';

const MENTIONS_SECRET = /kind\\?["']?: ?\\?["']?Secret\b|stringData|secretGenerator/;
const IS_SECRET = /kind\\?["']?: *\\?["']?Secret\b/;
const SECTION = /(?<![\w.-])(data|stringData|secretGenerator)\\?["']?:[ \t]*(\{(?!\{))?(?: *#.*)?/g;
const LITERALS = /literals["']?:[ \t]*(?:\[((?:\[redacted\]|[^\]])*))?/dg;
const INDENT = /(?<=^([ -]{0,200})["']?)/my;

/** The values of each Secret and `secretGenerator` that a text spells out in YAML or JSON, whatever their keys are. */
export function secretDocumentSpans(text: string): Span[] {
  if (!MENTIONS_SECRET.test(text)) return [];
  let offset = 0;
  return text.split(/^(?=---)/m).flatMap((document) => {
    const start = offset;
    offset += document.length;
    return sectionValues(document)
      .filter((span) => isCredential('certain', document.slice(...span).replace(/^["']|["']$/g, '')))
      .map(([from, to]): Span => [start + from, start + to]);
  });
}

function sectionValues(document: string): Span[] {
  const isSecret = IS_SECRET.test(document);
  const spans: Span[][] = [];
  for (let at = 0, section; (section = matchAt(SECTION, document, at));) {
    const [header, key, brace] = section;
    at = section.index + header.length;
    if (key === 'data' && !isSecret) continue;
    const indent = matchAt(INDENT, document, section.index)?.[1]?.length;
    const lines = brace || indent === undefined ? [] : [...linesBelow(document, at, indent)];
    const values =
      key === 'secretGenerator'
        ? literalsIn(document, [at, lines.at(-1)?.[1] ?? matchAt(/\n|$/g, document, at)?.index ?? at])
        : brace
          ? flowValues(document, at)
          : lines.flatMap((line) => valueOf(document, line, lines[0] ?? line));
    spans.push(values);
    at = Math.max(at, lines.at(-1)?.[1] ?? values.at(-1)?.[1] ?? at);
    if (key === 'secretGenerator') at = matchAt(/\n|$/g, document, at)?.index ?? at;
  }
  return spans.flat();
}

/** A line that is indented further than the first is a part of a value. */
function valueOf(document: string, [start, end]: Span, [first]: Span): Span[] {
  const column = (position: number): number => position - document.lastIndexOf('\n', position);
  const key = /^(?:[^\s:]+: *(?:[|>][\d+-]{0,2}$)?|#.*)/.exec(document.slice(start, end))?.[0] ?? '';
  return [[column(start) > column(first) ? start : start + key.length, end]];
}

/** A literal is `KEY=VALUE`. One without a key is a mistake, and is hidden whole. */
function literalsIn(document: string, [start, end]: Span): Span[] {
  const items: Span[] = [];
  const section = document.slice(0, end);
  for (let at = start, list; (list = matchAt(LITERALS, section, at));) {
    const indent = matchAt(INDENT, document, list.index)?.[1]?.length ?? 0;
    at = list.index + list[0].length;
    const found = list.indices?.[1] ? [list.indices[1]] : [...linesBelow(document, at, indent)];
    for (const item of found) items.push(item);
    at = Math.max(at, found.at(-1)?.[1] ?? at);
  }
  return items.map(([from, to]) => [
    from + (/^(?:- +)?(?:["']?[\w.-]+=)?/.exec(document.slice(from, to))?.[0].length ?? 0),
    to,
  ]);
}

function flowValues(document: string, start: number): Span[] {
  const spans: Span[] = [];
  for (let at = start, key; (key = matchAt(/[\s,]*[\w.\\"'-]{1,300}: */y, document, at));) {
    at += key[0].length;
    const quoted = quotedAt(document, at);
    const span = quoted?.span ?? [at, matchAt(/[,}\n]|$/g, document, at)?.index ?? at];
    spans.push(span);
    at = quoted?.next ?? span[1];
  }
  return spans;
}

import { parse, postprocess, preprocess } from 'micromark';

export interface Command {
  name: string;
  rest: string;
}

const MOST_COMMANDS = 5;
const LONGEST_COMMENT = 10_000;

/** The lines of a comment that start with `/proviso`, as its writer's own words: not quoted, in code or hidden. */
export function commandsIn(comment: string): Command[] {
  if (!/\/proviso/i.test(comment)) return [];
  // A long comment is cut at a line's end, because half a line could read as a different command.
  const cut = comment.length > LONGEST_COMMENT ? comment.lastIndexOf('\n', LONGEST_COMMENT) + 1 : undefined;
  const text = comment.slice(0, cut).replace(/\r\n?/g, '\n');
  const events = postprocess(
    parse()
      .document()
      .write(preprocess()(text, undefined, true)),
  );
  const quoting = /^(?:blockQuote|code(?:Fenced|Indented|Text)|html(?:Flow|Text)|definition|image|resource)$/;
  const spans = events.flatMap(([edge, { type, start, end }]) =>
    edge === 'enter' && quoting.test(type) ? [[start.offset, end.offset] as const] : [],
  );
  const inHtml = [...text.matchAll(/<(blockquote|pre|code|details)\b[^]*?(?:<\/\1>|$)/gi)].map(
    ({ index, 0: all }) => [index, index + all.length] as const,
  );
  return [...text.matchAll(/(?<=^ {0,3})\/proviso(?=\s|$)[^\S\n]*(\S*)[^\S\n]*(.*)/gim)]
    .filter(({ index }) => ![...spans, ...inHtml].some(([start, end]) => start <= index && index < end))
    .slice(0, MOST_COMMANDS)
    .map(([, name = '', rest = '']) => ({ name: name.toLowerCase() || 'help', rest: rest.trim() }));
}

import { parse, postprocess, preprocess } from 'micromark';
import { COMMANDS } from '../model/command.ts';

export interface Command {
  name: string;
  rest: string;
}

const MOST_COMMANDS = 5;
const LONGEST_COMMENT = 10_000;
const LONGEST_PASTE = 300;

/** The name of an attempt at a command. Nobody can type it, since it has a space. Its `rest` is the command that was meant. */
export const MISWRITTEN = 'not understood';

const NAMES = Object.keys(COMMANDS).join('|');
const COMMAND = /(?<=^ {0,3})\/proviso(?=\s|$)[^\S\n]*(\S*)[^\S\n]*(.*)/gim;
/** A command's name after `/proviso` or `@proviso` anywhere, or after the bare word at the start of a line. */
const ATTEMPT = new RegExp(
  String.raw`(?:(?<![\w./-])[/\\@] ?|^ {0,3})proviso[:,;-]?[^\S\n]*(${NAMES})\b|^ {0,3}/proviso[:,;?!]`,
  'gim',
);
/** A comment that is nothing but a command, pasted along with its backticks or its indentation. */
const PASTED = new RegExp(String.raw`^\s*\x60*\s*/proviso (${NAMES})\b.*\s*\x60*$`, 'i');

/** The lines of a comment that start with `/proviso`, as its writer's own words: not quoted, in code or hidden. */
export function commandsIn(comment: string): Command[] {
  return ownMatches(comment, COMMAND)
    .slice(0, MOST_COMMANDS)
    .map(([, name = '', rest = '']) => ({ name: name.toLowerCase() || 'help', rest: rest.trim() }));
}

/** The commands, and then the first attempt at one that does not count, so that its writer can be told. */
export function commandsOrAttemptsIn(comment: string): Command[] {
  const commands = commandsIn(comment);
  const isInCommand = ({ input, index }: RegExpExecArray): boolean =>
    input.slice(input.lastIndexOf('\n', index) + 1, index + 10).search(/^ {0,3}\/proviso\s/i) === 0;
  const isPasted = commands.length === 0 && comment.length < LONGEST_PASTE;
  const attempt =
    ownMatches(comment, ATTEMPT).find((match) => !isInCommand(match)) ??
    (isPasted ? PASTED.exec(comment.trimEnd()) : null);
  return attempt ? [...commands, { name: MISWRITTEN, rest: attempt[1]?.toLowerCase() ?? 'help' }] : commands;
}

function ownMatches(comment: string, pattern: RegExp): RegExpExecArray[] {
  if (!/proviso/i.test(comment)) return [];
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
  return [...text.matchAll(pattern)].filter(
    ({ index }) => ![...spans, ...inHtml].some(([start, end]) => start <= index && index < end),
  );
}

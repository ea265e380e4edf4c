const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };
const WRITTEN = new Map(Object.entries(ESCAPES).map(([letter, character]) => [character, `\\${letter}`]));

/** The start of an interpolation or a directive that is not escaped. */
export const OPENING = /(?<![$])\$\{|(?<!%)%\{/;

/** The text between quotes, as a value. */
export function unquote(source: string): string {
  return source.replace(/\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|[nrt"\\])|\$\$\{|%%\{/g, (escape) => {
    if (!escape.startsWith('\\')) return escape.slice(1);
    return ESCAPES[escape.charAt(1)] ?? String.fromCodePoint(Number.parseInt(escape.slice(2), 16));
  });
}

export function unescapeTemplate(source: string): string {
  return source.replace(/\$\$\{|%%\{/g, (escape) => escape.slice(1));
}

export function escapeTemplate(value: string): string {
  return value.replace(/\$\{|%\{/g, (opening) => opening.charAt(0) + opening);
}

export function quote(value: string): string {
  // A sign just before an escaped opening is written by its code, which no reader can take for part of the escape.
  const escaped = value.replace(
    /["\\\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff]|[$%](?=[$%]\{)/gu,
    (character) => WRITTEN.get(character) ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return `"${escapeTemplate(escaped)}"`;
}

/** What `<<-` does: the least indentation of the lines that hold text is taken off each of them. */
export function dedent(lines: string): string {
  const indents = [...lines.matchAll(/(?<=^|\n)[^\S\n]*(?=\S)/g)].map(([indent]) => indent.length);
  const least = indents.reduce((a, b) => Math.min(a, b), Infinity);
  return lines.replace(/(?<=^|\n)[^\S\n]*(?=\S)/g, (indent) => indent.slice(least));
}

const TOKEN = /\\.|\[[^[\]]+\]|./gsu;

/** The steps of a shell pattern: `*`, or a test of one character. Undefined for a malformed pattern. */
export type Wildcard = readonly ('*' | ((character: string) => boolean))[];

export function parseWildcard(pattern: string): Wildcard | undefined {
  const tokens: string[] = pattern.match(TOKEN) ?? [];
  if (tokens.includes('[') || tokens.includes('\\')) return undefined;
  return tokens.map((token) => {
    if (token === '*') return token;
    if (token === '?') return () => true;
    if (token.startsWith('[')) return classTest(token.slice(1, -1));
    const literal = token.replace(/^\\/, '');
    return (character: string) => character === literal;
  });
}

function classTest(body: string): (character: string) => boolean {
  const isNegated = body.startsWith('^');
  const ranges = [...body.slice(Number(isNegated)).matchAll(/\\?(.)(?:-\\?(.))?/gsu)];
  return (character) =>
    ranges.some(([, low = '', high = low]) => low <= character && character <= high) !== isNegated;
}

/**
 * The lengths of the text's matching prefixes, shortest first; `*` crosses slashes. One pass, because a
 * regular expression made from an untrusted pattern could backtrack for hours.
 */
export function matchingLengths(wildcard: Wildcard, text: string): number[] {
  const pastStars = (steps: Set<number>): Set<number> => {
    for (const step of steps) if (wildcard[step] === '*') steps.add(step + 1);
    return steps;
  };
  let reached = pastStars(new Set([0]));
  const lengths = reached.has(wildcard.length) ? [0] : [];
  let length = 0;
  for (const character of text) {
    const next = new Set<number>();
    for (const step of reached) {
      const test = wildcard[step];
      if (test === '*') next.add(step);
      else if (test?.(character)) next.add(step + 1);
    }
    if (next.size === 0) break;
    reached = pastStars(next);
    length += character.length;
    if (reached.has(wildcard.length)) lengths.push(length);
  }
  return lengths;
}

export function matchesWildcard(pattern: string, text: string): boolean {
  const wildcard = parseWildcard(pattern);
  return wildcard !== undefined && matchingLengths(wildcard, text).at(-1) === text.length;
}

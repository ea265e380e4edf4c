import { LIMITS } from './limits.ts';

/** Words and signs, counted no further than just past what one change may hold. Each takes up to 1 KB to parse. */
export function hclTokensIn(text: string): number {
  const token = /\w+|\S/g;
  let tokens = 0;
  while (tokens <= LIMITS.changedHclTokens && token.test(text)) tokens++;
  return tokens;
}

import { ProvisoError } from '../../util/errors.ts';
import { applyOperator, checkLength } from './substitute-operators.ts';

const DEEPEST = 64;

const OPEN = /\$\{/y;
const CLOSE = /\}/y;
const NAME = /[\p{L}\p{Nd}_]+/uy;
// Flux has no `${v-d}`, and reads `:?` and `:+` as it reads `:-`.
const DEFAULT_OPERATOR = /:[=?+-]|=/y;
const OPERATOR = /:|[,^]{1,2}|\/[/#%]?|##?|%%?/y;

/** A kind of literal text: the marks that matter in it. A mark is an escape, or else ends the text. */
const TEXT = {
  outside: /\$(\$)|\$\{/g,
  word: /\$\{|\}/g,
  position: /\$\{|[:}]/g,
  pattern: /\$(\$)|\\([\\/])|\$\{|\//g,
  replacement: /\$(\$)|\\([\\/])|\$\{|\}/g,
};

/** Flux's postBuild substitution. `whenUndefined` gives the value of a variable with none and no default. */
export function substitute(
  text: string,
  valueOf: (name: string) => string | undefined,
  whenUndefined: (name: string) => string,
): string {
  let at = 0;

  function take(token: RegExp): string | undefined {
    token.lastIndex = at;
    const found = token.exec(text)?.[0];
    at += found?.length ?? 0;
    return found;
  }

  function refuse(cause: string): never {
    throw new ProvisoError('bad-yaml', `Flux cannot substitute a \`\${…}\` ${cause}; \`$\${\` escapes one`);
  }

  function literal(marks: RegExp): string {
    let result = '';
    for (;;) {
      marks.lastIndex = at;
      const mark = marks.exec(text);
      const end = mark?.index ?? text.length;
      result += text.slice(at, end);
      at = end;
      const escaped = mark?.[1] ?? mark?.[2];
      if (escaped === undefined) return result;
      result += escaped;
      at += 2;
    }
  }

  /** One variable or one run of text, never a mix. */
  function argument(marks: RegExp, depth: number): string {
    if (take(OPEN)) return variable(depth + 1);
    return literal(marks) || refuse('that is incomplete');
  }

  function argumentsOf(operator: string, depth: number): string[] {
    if (/^[#%]/.test(operator)) return [argument(TEXT.word, depth)];
    if (operator === ':') {
      const position = argument(TEXT.position, depth);
      return take(/:+/y) ? [position, argument(TEXT.word, depth)] : [position];
    }
    if (!operator.startsWith('/')) return [];
    const pattern = text[at] === '/' ? '' : argument(TEXT.pattern, depth);
    if (!take(/\/+/y)) refuse('whose pattern does not end with a slash');
    return text[at] === '}' ? [pattern] : [pattern, argument(TEXT.replacement, depth)];
  }

  function expression(depth: number): string {
    const wantsLength = take(/#/y);
    const name = take(NAME) ?? refuse("without a variable's name");
    const value = valueOf(name);
    if (wantsLength) return String(Buffer.byteLength(value ?? whenUndefined(name)));
    if (take(DEFAULT_OPERATOR)) {
      let fallback = '';
      while (text[at] !== '}') {
        fallback += argument(TEXT.word, depth);
        checkLength(fallback.length);
      }
      return value || fallback;
    }
    const operator = take(OPERATOR) ?? '';
    const [first, second] = argumentsOf(operator, depth);
    return applyOperator(operator, value ?? whenUndefined(name), first, second);
  }

  function variable(depth: number): string {
    if (depth > DEEPEST) refuse(`nested more than ${DEEPEST} deep`);
    const value = expression(depth);
    return take(CLOSE) ? value : refuse('with an unknown operator or no closing brace');
  }

  let result = literal(TEXT.outside);
  while (take(OPEN)) {
    result += variable(1) + literal(TEXT.outside);
    checkLength(result.length);
  }
  return result;
}

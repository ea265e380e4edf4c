import { stripVTControlCharacters } from 'node:util';
import { isObject, type JsonObject, numberAt, stringAt } from '../util/json.ts';
import { isSecretName, redact, REDACTED } from '../redact/redact.ts';
import { atMost, clipped, distinct, quoted } from '../util/words.ts';
import type { RunResult } from '../process/run.ts';

const MOST_ERRORS = 5;
const SHORTEST_SECRET = 4;

/** The lines that `-json` prints. */
export function messagesOf({ stdout }: RunResult): JsonObject[] {
  return stdout
    .toString()
    .split('\n')
    .filter((line) => line.startsWith('{') && line.endsWith('}'))
    .map((line): unknown => JSON.parse(line))
    .filter(isObject);
}

/** The errors of a command that ran without `-json`, in the shape that `-json` gives them. */
function errorsInText(stderr: string): JsonObject[] {
  return [...stderr.matchAll(/^Error: (.+)(?:\n\n {2}on (.+?) line (\d+))?/gm)]
    .filter(([, summary]) => !summary?.includes('encountered problems during initiali'))
    .map(([, summary, filename, line]) => ({
      diagnostic: { summary, range: { filename, start: { line: Number(line) } } },
    }));
}

/**
 * Each error's headline and place. Its detail, and whatever the headline quotes, are left out: a provider's words
 * may hold any value of the state, marked as sensitive or not.
 */
export function errorsOf(result: RunResult, secrets: readonly string[]): { text: string; isInCode: boolean } {
  const errors = [
    ...messagesOf(result).filter((line) => stringAt(line, 'diagnostic', 'severity') === 'error'),
    ...errorsInText(stripVTControlCharacters(result.stderr).replace(/^│ ?/gm, '')),
  ];
  const said = errors.map(({ diagnostic }) => {
    const [file, line] = [
      stringAt(diagnostic, 'range', 'filename'),
      numberAt(diagnostic, 'range', 'start', 'line'),
    ];
    const place = [withoutKeys(stringAt(diagnostic, 'address') ?? ''), file && `${file}:${line}`].flatMap(
      (one) => (one ? quoted(redact(one, secrets)) : []),
    );
    return `${headline(stringAt(diagnostic, 'summary') ?? '', secrets)}${place.length > 0 ? ` (${place.join(', ')})` : ''}`;
  });
  const all = said.length > 0 ? distinct(said) : [`it ended with status ${result.status}`];
  return {
    text: atMost(all, MOST_ERRORS).join('; '),
    isInCode:
      errors.length > 0 &&
      errors.every(
        ({ diagnostic }) =>
          stringAt(diagnostic, 'range', 'filename') &&
          !stringAt(diagnostic, 'address')?.startsWith('provider[') &&
          // A chain of causes comes from a provider's call to its cloud.
          !stringAt(diagnostic, 'summary')?.includes(': '),
      ),
  };
}

/** A provider chains its causes with colons. The first says what it was doing, and the rest may echo a request. */
function headline(summary: string, secrets: readonly string[]): string {
  const [doing = '', ...causes] = redact(summary, secrets).split(/: |\n/);
  const codes = causes.flatMap(
    (cause) =>
      /^(?:api error )?((?:[A-Z][a-z]+){2,}(?:\.[A-Za-z]+)?)$|(connection refused|no such host|i\/o timeout)/
        .exec(cause)
        ?.slice(1)
        .filter(Boolean) ?? [],
  );
  return clipped(
    [
      doing.replace(/"[^"]*"?|'[^']*'|`[^`]*`?/g, REDACTED).replace(/ ?\([^)]*\)?/g, ''),
      ...distinct(codes).filter((code) => code !== 'StatusCode' && code !== 'RequestId'),
    ].join(': '),
    200,
  );
}

/** A `for_each` key may be a copy of a secret. */
export function withoutKeys(address: string): string {
  return address.replace(/\["(?:[^"\\]|\\.)*"\]/g, '[…]');
}

/** The values in the job's environment that an error message must not repeat. */
export function secretsIn(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env)
    .flatMap(([name, value = '']) =>
      (name.startsWith('TF_VAR_') || isSecretName(name)) && value.length >= SHORTEST_SECRET ? value : [],
    )
    .toSorted((a, b) => b.length - a.length);
}

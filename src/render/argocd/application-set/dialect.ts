/** What a Go template does with a key that its map lacks. Helm always uses `zero`. */
export type MissingKey = 'default' | 'zero' | 'error';

export const MISSING_KEY = 'no parameter named';

const QUOTED = /"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)*'/.source;
const ACTION = new RegExp(
  String.raw`\{\{(?:-\s)?/\*[^]*?(?:\*/|$)|\{\{((?:${QUOTED}|[^"'\x60])*?)(?:\}\}|$|(?=(?!${QUOTED})["'\x60])[^]*)`,
  'g',
);
const TERM = new RegExp(
  [
    QUOTED,
    /(?<![\w).$])(\$\w*)?((?:\.[A-Za-z_]\w*)+)/.source,
    /(?<![\w.$])(normalize|slugify)\b(?:\s+(\d+)(?:\s+(true|false)\b)?)?/.source,
  ].join('|'),
  'g',
);

const NORMALIZE = `{{- regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." -}}`;

/**
 * Turns an Argo CD template into one that means the same to Helm, which can neither add a function nor
 * change `missingkey`. The named templates that it then needs are added to `helpers`.
 */
export function inHelmDialect(text: string, missingKey: MissingKey, helpers: Map<string, string>): string {
  function rewrite(
    term: string,
    variable = '',
    fields?: string,
    name?: string,
    most = '50',
    smart = 'true',
  ): string {
    if (fields) return fieldAccess(variable, fields.slice(1).split('.'), missingKey);
    if (!name) return term;
    helpers.set('normalize', NORMALIZE);
    if (name === 'normalize') return 'include "normalize"';
    helpers.set(`slugify-${most}-${smart}`, slugify(Number(most), smart === 'true'));
    return `include "slugify-${most}-${smart}"`;
  }
  return text.replace(ACTION, (action, body?: string) =>
    body === undefined ? action : action.replace(TERM, rewrite),
  );
}

/** The keys of each chain of fields in a template, such as `.path.basename`. */
export function fieldsRead(text: string): string[][] {
  return [...text.matchAll(ACTION)]
    .flatMap(([, body = '']) => [...body.matchAll(TERM)])
    .flatMap(([, variable = '$', fields]) =>
      fields && variable === '$' ? [fields.slice(1).split('.')] : [],
    );
}

function fieldAccess(variable: string, keys: string[], missingKey: MissingKey): string {
  const chain = (length: number): string => [variable, ...keys.slice(0, length)].join('.') || '.';
  if (missingKey === 'zero') return chain(keys.length);
  // In parentheses, a step from a missing map gives no value instead of failing.
  if (missingKey === 'default') return keys.reduce((before, key) => `(${before}.${key})`, variable);
  const checks = keys.map((key, index) => {
    const isOtherType = `not (typeIs "map[string]interface {}" ${chain(index)})`;
    return `(or (${isOtherType}) (hasKey ${chain(index)} "${key}") (fail "${MISSING_KEY} ${chain(index + 1)}"))`;
  });
  return `(and ${checks.join(' ')} ${chain(keys.length)})`;
}

/** A smart cut ends at the last whole word that fits. */
function slugify(most: number, isSmart: boolean): string {
  const name = `include "normalize" .${isSmart ? '' : ` | trunc ${most}`}`;
  const slug = `regexReplaceAll "[-.]+" (${name}) "-" | trimAll "-"`;
  if (!isSmart || most === 0) return `{{- ${slug} -}}`;
  const words = `regexFind "^.*-" (printf "%s-" $slug | trunc ${most + 1}) | trimSuffix "-"`;
  return `{{- $slug := ${slug} -}}{{- ${words} | default (trunc ${most} $slug) -}}`;
}

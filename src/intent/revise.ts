import { ProvisoError } from '../util/errors.ts';
import { withValue } from '../util/json-edit.ts';
import { type Json, type JsonObject, listAt, valueAt } from '../util/json.ts';
import { validate } from '../util/validate.ts';
import { quoted } from '../util/words.ts';
import { type Intent, intentSchema } from './intent.ts';

const ASSIGNMENT = /([^\s=]+)=(?:"([^"]*)"|'([^']*)'|(\S*))\s*/y;

/** Keys whose values are numbers. Everything else is text, so that `tag=1.10` stays what was typed. */
const NUMERIC = new Set(['replicas', 'toRevision', 'min', 'max']);

/** The intent with `replicas=4`, `env.MODE=safe` or, for the second of several changes, `2.tag=v3`. */
export function revised(intent: Intent, assignments: string): Intent {
  let result: JsonObject = JSON.parse(JSON.stringify(intent));
  const pattern = new RegExp(ASSIGNMENT);
  do {
    const start = pattern.lastIndex;
    const [, key, doubleQuoted, singleQuoted, bare] = pattern.exec(assignments) ?? [];
    if (key === undefined)
      throw new ProvisoError(
        'bad-intent',
        `expected KEY=VALUE, such as \`replicas=4\`${start > 0 ? `, at ${quoted(assignments.slice(start, start + 40))}` : ''}`,
      );
    const { index, path } = placeOf(result, key);
    const value = doubleQuoted ?? singleQuoted ?? typed(bare ?? '', path);
    result = withValue(result, ['changes', index, ...path], value);
    if (valueAt(result, 'changes', index, ...path) !== value)
      throw new ProvisoError(
        'bad-intent',
        `${quoted(key)} leads through a list or a plain value, and cannot be set`,
      );
    const alternative = { image: 'tag', tag: 'image' }[path.join()];
    if (alternative) result = withValue(result, ['changes', index, alternative], undefined);
  } while (pattern.lastIndex < assignments.length);
  return validate(intentSchema, result, 'bad-intent');
}

function placeOf(intent: JsonObject, key: string): { index: number; path: string[] } {
  const [, number, field = '', below] = /^(?:(\d+)\.)?([^.]*)(?:\.(.+))?$/.exec(key) ?? [];
  const changes = listAt(intent, 'changes');
  const holding = [...changes.keys()].filter(
    (index) => changes.length === 1 || valueAt(changes, index, field) !== undefined,
  );
  const index = number === undefined ? (holding.length === 1 ? holding[0] : undefined) : Number(number) - 1;
  if (index === undefined || changes[index] === undefined) {
    throw new ProvisoError(
      'bad-intent',
      `say which of the ${changes.length} changes is meant, as in ${quoted(`1.${field}=…`)}`,
    );
  }
  if (field === 'action')
    throw new ProvisoError('bad-intent', 'the action cannot be revised: reject the proposal instead');
  // A label's or a variable's name may have dots of its own.
  const isNested = /^(?:values|patch|manifest|vars|value)$/.test(field);
  return { index, path: [field, ...(below === undefined ? [] : isNested ? below.split('.') : [below])] };
}

function typed(text: string, path: string[]): Json {
  if (text === 'null' && path.length > 1) return null;
  const isFree = /^(?:values|patch|manifest|vars|value)$/.test(path[0] ?? '');
  if ((isFree || path.join() === 'suspend') && /^(?:true|false)$/.test(text)) return text === 'true';
  return (isFree || NUMERIC.has(path.join())) && /^(?:0|-?[1-9]\d{0,14})$/.test(text) ? Number(text) : text;
}

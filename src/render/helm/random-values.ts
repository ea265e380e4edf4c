import { diffFields, locate } from '../../model/field-diff.ts';
import { withValue } from '../../model/json-edit.ts';
import { isObject, type Json } from '../../model/json.ts';
import { RANDOM_MARK } from '../../model/release.ts';
import { parseYaml } from '../../model/yaml.ts';

const TOKEN = /([A-Za-z\d+/]+=*)/;

/** The documents of one rendering, with a fixed mark wherever a second rendering of the same input differs. */
export function withoutRandom(first: string[], second: string[], source: string): string[] {
  return first.map((text, index) => {
    const twin = second[index];
    if (twin === undefined || twin === text) return text;
    const [one, other] = [text, twin].map(
      (document) => parseYaml(document, source, { lastKeyWins: true })[0]?.value,
    );
    if (!isObject(one)) return text;
    const masked = diffFields(one, other).reduce(
      (object, { path, from, to }) =>
        from === undefined ? object : withValue(object, locate(one, path), mask(from, to)),
      one,
    );
    return `${JSON.stringify(masked, null, 1)}\n`;
  });
}

/** Word by word where it can, so that a real change beside a random value still shows. */
function mask(value: Json, twin: Json | undefined): Json {
  if (typeof value === 'number') return 1;
  if (typeof value !== 'string' || typeof twin !== 'string') return value;
  const [words, others] = [value.split(TOKEN), twin.split(TOKEN)];
  if (words.length !== others.length) return RANDOM_MARK;
  const hasClock = /^\d{4}-\d\d-\d\d[ T]/.test(value);
  return hasClock
    ? RANDOM_MARK
    : words.map((word, index) => (word === others[index] ? word : RANDOM_MARK)).join('');
}

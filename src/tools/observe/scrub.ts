import { stripVTControlCharacters } from 'node:util';
import { nodesOf } from '../../util/json-edit.ts';
import { isObject, type Json, type JsonObject, stringAt } from '../../util/json.ts';
import { isSecretName, redact, REDACTED } from '../../redact/redact.ts';
import { clipped, distinct } from '../../util/words.ts';
import { listIn, type View } from './view.ts';

type Range = readonly [number, number];

const LONGEST_READ = 8000;
const LONGEST_SHOWN = 1000;
// Shorter values, such as `info` or a port, would blank out unrelated text.
const SHORTEST_ENV_VALUE = 8;
const SHORTEST_FINDING = 16;

const NAMED_VALUE =
  /((?:passw(?:or)?d|passphrase|secret|token|(?:api|access|private|secret)[_-]?key)\\?["']?\s?(?::|=>?)\s?)(?:(\\?["'])(?:(?!\2)(?:\\.|.)){1,2000}|(?=[a-z]*[^a-z\s,;&.:])[^\s,;&"'[]{8,})/gi;
const BASIC_AUTH = /(?<=\bauthorization\W{1,6}(?:basic|token) )[\w+/=-]{8,}/gi;

let finder: Promise<(text: string) => Promise<Range[]>> | undefined;

async function loadFinder(): Promise<(text: string) => Promise<Range[]>> {
  const [{ lintSource }, preset, { secretLintProfiler }] = await Promise.all([
    import('@secretlint/core'),
    import('@secretlint/secretlint-rule-preset-recommend'),
    import('@secretlint/profiler'),
  ]);
  // It would keep a mark for every rule of every call.
  secretLintProfiler.setEnabled(false);
  // With that rule, a log line could turn the others off.
  const rules = preset.rules
    .filter(({ meta }) => !meta.id.endsWith('filter-comments'))
    .map((rule) => ({ id: rule.meta.id, rule }));
  return async (content) => {
    const { messages } = await lintSource({
      source: { content, filePath: 'reply.txt', contentType: 'text' },
      options: { config: { rules }, noPhysicFilePath: true },
    });
    return messages.flatMap(({ range, data }): Range[] => {
      // Some rules give a range that starts at the key's name, and so ends before the key does.
      const ends = Object.values(data ?? {}).flatMap((value) => {
        if (typeof value !== 'string' || value.length < SHORTEST_FINDING) return [];
        const start = content.indexOf(value, range[0]);
        return start < 0 ? [] : [[start, start + value.length] as const];
      });
      return ends.length > 0 ? ends : [range];
    });
  };
}

function without(values: readonly string[], text: string): string {
  return values.reduce((rest, value) => rest.replaceAll(value, REDACTED), text);
}

/** Each text without the known values and anything shaped like a credential. It is cut short only after that. */
export async function scrubTexts(texts: readonly string[], known: readonly string[] = []): Promise<string[]> {
  // A short value goes last: it may be the very word, such as `password`, that gives a credential away.
  const long = known.filter(({ length }) => length >= SHORTEST_FINDING);
  const short = known.filter(({ length }) => length < SHORTEST_FINDING);
  const plain = texts.map((text) => {
    const whole = without(long, stripVTControlCharacters(text));
    return whole.length > LONGEST_READ ? `${whole.slice(0, LONGEST_READ - 200)}…` : whole;
  });
  const ranges = (await (await (finder ??= loadFinder()))(plain.join('\n'))).toSorted((a, b) => a[0] - b[0]);
  let offset = 0;
  return plain.map((text) => {
    let [result, at] = ['', 0];
    for (const [start, end] of ranges) {
      if (start - offset >= text.length || end - offset <= at) continue;
      result += text.slice(at, Math.max(at, start - offset)) + REDACTED;
      at = end - offset;
    }
    offset += text.length + 1;
    const clean = redact(result + text.slice(at))
      .replace(NAMED_VALUE, `$1$2${REDACTED}`)
      .replace(BASIC_AUTH, REDACTED);
    return clipped(without(short, clean), LONGEST_SHOWN);
  });
}

/** A reply with every string scrubbed. Known values are looked for under `message` alone, since names are not secret. */
export async function scrubbed<T extends JsonObject>(body: T, known: readonly string[] = []): Promise<T> {
  const copy = structuredClone(body);
  const slots: { key: string; text: string; set: (text: string) => void }[] = [];
  const context = (valueSource: Json | undefined): void => {
    if (!isObject(valueSource) && !Array.isArray(valueSource)) return;
    for (const [key, value] of Object.entries(valueSource)) {
      if (typeof value !== 'string') context(value);
      else if (key !== 'nextCursor')
        slots.push({ key, text: value, set: (text) => void Reflect.set(valueSource, key, text) });
    }
  };
  context(copy);
  for (const [isMessage, group] of Map.groupBy(slots, ({ key }) => key === 'message')) {
    const texts = await scrubTexts(
      group.map(({ text }) => text),
      isMessage ? known : [],
    );
    group.forEach(({ set }, index) => set(texts[index] ?? REDACTED));
  }
  return copy;
}

/** What a message or a log line may quote: Secrets that are in Git, and literal env values. Longest first. */
export async function knownValuesIn(view: View): Promise<string[]> {
  const rendered = view.shares.flatMap(({ objects }) => objects);
  const live = await Promise.all(
    ['Pod', 'ReplicaSet', 'Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => listIn(view, kind)),
  );
  const objects = [...rendered, ...live.flat()];
  const names = new Set([view.namespace, ...objects.map(({ metadata }) => metadata.name)]);
  const values = objects
    .flatMap(({ spec }) => [...nodesOf(spec)])
    .filter(([path]) => path.at(-2) === 'env')
    .flatMap(([, variable]) => {
      const value = stringAt(variable, 'value') ?? '';
      const shortest = isSecretName(stringAt(variable, 'name') ?? '') ? 4 : SHORTEST_ENV_VALUE;
      const forms = [value, JSON.stringify(value).slice(1, -1)];
      return value.length >= shortest && !names.has(value) ? forms : [];
    });
  const all = [...values, ...view.shares.flatMap(({ secrets }) => secrets)];
  // A log shows a value of several lines one line at a time.
  const lines = all.flatMap((value) => value.split('\n')).filter(({ length }) => length >= SHORTEST_FINDING);
  return distinct([...all, ...lines]).toSorted((a, b) => b.length - a.length);
}

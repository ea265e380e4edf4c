import { isObject, type Json, type JsonObject, listAt, objectAt, valueAt } from '../../util/json.ts';
import { isSecretName, redact } from '../../redact/redact.ts';
import { membersOf, memoized, parsedJson, resourcesIn } from './values.ts';

/** Terraform's marks miss copies, so a value that is sensitive anywhere in a plan is hidden everywhere. */
export interface Secrets {
  /** Whether a value equals or contains a sensitive one. */
  hides(value: Json | undefined): boolean;
  /** The same for a map's key, which a secret of under four characters must equal. */
  hidesKey(key: string): boolean;
  /** Hidden instance keys are numbered, so that addresses stay apart. */
  address(address: string): string;
}

const PREFIX = 4;
/** A value that only its name marks as secret must be this long, or it would hide unrelated text. */
const SHORTEST_GUESS = 6;
const LONGEST_ENCODED = 256;
const PLAIN_WORD = /^[a-z_]{1,20}$/;

export function secretsOf(plan: JsonObject): Secrets {
  const { texts, scalars } = collect(plan);
  const short = [...texts].filter(({ length }) => length < PREFIX);
  // Secrets are indexed by their first characters, so that a search costs the same for ten secrets as for thousands.
  const lengths = new Map<string, Set<number>>();
  for (const text of texts) {
    const start = text.slice(0, PREFIX);
    lengths.set(start, (lengths.get(start) ?? new Set<number>()).add(text.length));
  }
  const holds = memoized((original): boolean => {
    const text = original.toLowerCase();
    if (texts.has(text) || scalars.has(text)) return true;
    for (let at = 0; at + PREFIX <= text.length; at++) {
      for (const length of lengths.get(text.slice(at, at + PREFIX)) ?? [])
        if (at + length <= text.length && texts.has(text.slice(at, at + length))) return true;
    }
    return redact(original) !== original;
  });
  const holdsShort = memoized((text) => short.some((secret) => text.toLowerCase().includes(secret)));
  let hiddenKeys = 0;
  const instanceKey = memoized((literal) =>
    holds(literal.slice(1, -1)) || holds(unquoted(literal)) ? `"(sensitive ${++hiddenKeys})"` : literal,
  );
  return {
    hides(value) {
      const text = typeof value === 'string' ? value : JSON.stringify(value ?? null);
      return holds(text) || (typeof value !== 'boolean' && holdsShort(text));
    },
    hidesKey: holds,
    address: (address) => address.replace(/"(?:[^"\\]|\\.)*"/g, instanceKey),
  };
}

function unquoted(literal: string): string {
  const parsed = parsedJson(literal);
  return typeof parsed === 'string' ? parsed.replace(/([$%])\1\{/g, '$1{') : literal;
}

/** `texts` are hidden wherever they occur. `scalars` only where they stand alone. */
function collect(plan: JsonObject): Record<'texts' | 'scalars', Set<string>> {
  const [texts, scalars, seen] = [new Set<string>(), new Set<string>(), new Set()];
  const isNamedSecret = memoized(isSecretName);

  const add = (value: Json | undefined, shortest = 1): void => {
    if (Array.isArray(value)) {
      for (const item of value) add(item, shortest);
    } else if (isObject(value)) {
      for (const [key, child] of Object.entries(value)) {
        // A plain word is more likely the name of an attribute in a marked block than a secret.
        if (shortest === 1 && !PLAIN_WORD.test(key)) add(key, PREFIX);
        add(child, shortest);
      }
    } else if (value !== null && value !== undefined) {
      const text = String(value).trim();
      if (text.length < shortest || seen.has(value)) return;
      seen.add(value);
      const isCommon = typeof value === 'boolean' || (typeof value === 'number' && text.length < PREFIX);
      (isCommon ? scalars : texts).add(text.toLowerCase());
      if (text.length >= SHORTEST_GUESS && text.length <= LONGEST_ENCODED) {
        const bytes = Buffer.from(text);
        const forms = [bytes.toString('base64').replace(/=+$/, ''), encodeURIComponent(text.toWellFormed())];
        for (const form of forms) texts.add(form.toLowerCase());
      }
      if (text.startsWith('{')) add(parsedJson(text), SHORTEST_GUESS);
    }
  };

  /** Adds the values that the mask marks, and those that are named like a credential. */
  const addMarked = (value: Json | undefined, mask: Json | undefined): void => {
    if (mask === true) add(value);
    else if (Array.isArray(value)) value.forEach((item, index) => addMarked(item, valueAt(mask, index)));
    else if (isObject(value)) {
      for (const key in value) {
        const child = value[key];
        const marks = isObject(mask) ? mask[key] : undefined;
        if (marks === true || typeof child === 'object') addMarked(child, marks);
        else if (typeof child === 'string' && isNamedSecret(key)) add(child, SHORTEST_GUESS);
      }
    }
  };

  const changes = [
    ...[...listAt(plan, 'resource_changes'), ...listAt(plan, 'resource_drift')].map((entry) =>
      objectAt(entry, 'change'),
    ),
    ...listAt(plan, 'deferred_changes').map((entry) => objectAt(entry, 'resource_change', 'change')),
    ...membersOf(plan, 'output_changes').map(([, change]) => objectAt(change)),
  ];
  for (const change of changes) {
    addMarked(change?.before, change?.before_sensitive);
    addMarked(change?.after, change?.after_sensitive);
  }
  for (const action of listAt(plan, 'action_invocations'))
    addMarked(valueAt(action, 'config_values'), valueAt(action, 'config_sensitive'));
  for (const values of [objectAt(plan, 'planned_values'), objectAt(plan, 'prior_state', 'values')]) {
    for (const [, output] of membersOf(values, 'outputs'))
      addMarked(valueAt(output, 'value'), valueAt(output, 'sensitive'));
    for (const resource of resourcesIn(valueAt(values, 'root_module')))
      addMarked(valueAt(resource, 'values'), valueAt(resource, 'sensitive_values'));
  }

  const addVariables = (module: Json | undefined, given: (name: string) => (Json | undefined)[]): void => {
    for (const [name, variable] of membersOf(module, 'variables')) {
      const values = [valueAt(variable, 'default') ?? null, ...given(name).map((value) => value ?? null)];
      if (valueAt(variable, 'sensitive') === true || valueAt(variable, 'ephemeral') === true) add(values);
      else if (isNamedSecret(name)) add(values, SHORTEST_GUESS);
      else addMarked(values, undefined);
    }
    for (const [, call] of membersOf(module, 'module_calls')) {
      addVariables(valueAt(call, 'module'), (name) => [
        valueAt(call, 'expressions', name, 'constant_value'),
        ...listAt(call, 'expressions', name, 'references').flatMap((reference) =>
          typeof reference === 'string' && /^var\.[\w-]+$/.test(reference) ? given(reference.slice(4)) : [],
        ),
      ]);
    }
  };
  const root = valueAt(plan, 'configuration', 'root_module');
  addVariables(root, (name) => [valueAt(plan, 'variables', name, 'value')]);
  // Without its declaration, nothing says that a variable is not sensitive.
  for (const [name, variable] of membersOf(plan, 'variables')) {
    if (valueAt(root, 'variables', name) !== undefined) continue;
    add(valueAt(variable, 'value'), valueAt(variable, 'sensitive') === true ? 1 : SHORTEST_GUESS);
  }
  return { texts, scalars };
}

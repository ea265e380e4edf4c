import { isAlias, isMap, isScalar } from 'yaml';
import type { Alias, ParsedNode, Scalar, YAMLMap } from 'yaml';
import { isObject } from '../util/json.ts';
import type { Json, JsonObject } from '../util/json.ts';
import { LIMITS } from '../util/limits.ts';
import { CHARACTERS_PER_VALUE, copyAllowance, type YamlBudget } from './budget.ts';
import { numericKey, resolveBare } from './scalar.ts';
import type { JsonScalar, YamlSchema } from './scalar.ts';
import { TOO_DEEP, TOO_MUCH } from './syntax.ts';
import type { Refuse } from './syntax.ts';

const TAG_PREFIX = 'tag:yaml.org,2002:';
const TAG_CHECKS = new Map<string, (value: JsonScalar) => boolean>([
  [`${TAG_PREFIX}null`, (value) => value === null],
  [`${TAG_PREFIX}bool`, (value) => typeof value === 'boolean'],
  [`${TAG_PREFIX}int`, Number.isInteger],
  [`${TAG_PREFIX}float`, (value) => typeof value === 'number'],
]);

export function isMergeKey(key: ParsedNode): boolean {
  return isScalar(key) && key.source === '<<' && key.type === 'PLAIN' && key.tag === undefined;
}

export interface ReadOptions {
  schema: YamlSchema;
  /** For a chart's values and output, where Helm takes the last. In a manifest, a repeated key is a mistake. */
  lastKeyWins?: boolean;
  /** By default, the text has one to itself. */
  budget?: YamlBudget | undefined;
}

/** Builds the JSON values of one file's documents, and remembers how their aliases resolved. */
export class ValueReader {
  /** The anchored node behind each alias, in the order of the text. */
  readonly targets = new Map<Alias, ParsedNode>();
  readonly anchoredValues = new Map<ParsedNode, Json>();
  readonly #anchors = new Map<string, ParsedNode>();
  readonly #schema: YamlSchema;
  readonly #lastKeyWins: boolean;
  readonly #refuse: Refuse;
  readonly #budget: YamlBudget;
  #allowance: number;

  constructor(
    { schema, lastKeyWins = false }: ReadOptions,
    textLength: number,
    budget: YamlBudget,
    refuse: Refuse,
  ) {
    this.#schema = schema;
    this.#lastKeyWins = lastKeyWins;
    this.#refuse = refuse;
    this.#budget = budget;
    this.#allowance = copyAllowance(textLength);
  }

  readDocument(root: ParsedNode | null): Json {
    this.#anchors.clear();
    return this.#read(root, 0);
  }

  /** The node itself or, for an alias that has been read, the node that it stands for. */
  resolve(node: ParsedNode): ParsedNode {
    return (isAlias(node) && this.targets.get(node)) || node;
  }

  keyOf(key: ParsedNode): string {
    const node = this.resolve(key);
    if (!isScalar(node)) {
      this.#refuse(key.range[0], 'a key cannot be a map or a list; quote a value that starts with {{');
    }
    const value = this.#scalar(node);
    if (value === null) this.#refuse(key.range[0], 'a key cannot be empty or null');
    return typeof value === 'number' ? numericKey(node.source, value, this.#schema) : String(value);
  }

  #read(node: ParsedNode | null, depth: number): Json {
    if (node === null) return null;
    if (isAlias(node)) return this.#expand(node, depth);
    if (node.anchor) this.#anchors.set(node.anchor, node);
    let value: Json;
    if (isScalar(node)) value = this.#scalar(node);
    else if (depth >= LIMITS.yamlDepth) this.#refuse(node.range[0], TOO_DEEP);
    else if (isMap(node)) value = this.#map(node, depth + 1);
    else value = node.items.map((item) => this.#read(item, depth + 1));
    if (node.anchor) this.anchoredValues.set(node, value);
    return value;
  }

  #scalar({ source, tag, type, range }: Scalar.Parsed): JsonScalar {
    if (tag === `${TAG_PREFIX}binary`) return Buffer.from(source, 'base64').toString();
    const fitsTag = tag === undefined ? undefined : TAG_CHECKS.get(tag);
    if (!fitsTag && (tag !== undefined || type !== 'PLAIN')) return source;
    const value = resolveBare(source, this.#schema);
    if (fitsTag && !fitsTag(value)) this.#refuse(range[0], 'a value is not of the type that its tag names');
    if (typeof value === 'number' && !Number.isFinite(value)) {
      this.#refuse(range[0], 'a number is infinite or undefined, which JSON cannot hold; quote it');
    }
    return value;
  }

  #map(node: YAMLMap.Parsed, depth: number): JsonObject {
    const object: JsonObject = {};
    const written = new Set<string>();
    for (const { key, value } of node.items) {
      if (isAlias(key) || key.anchor) this.#read(key, depth);
      const name = this.keyOf(key);
      if (written.has(name) && !this.#lastKeyWins)
        this.#refuse(key.range[0], `duplicate key ${JSON.stringify(name.slice(0, 100))}`);
      written.add(name);
      if (!isMergeKey(key)) {
        put(object, name, this.#read(value, depth));
        continue;
      }
      for (const source of [this.#read(value, depth)].flat().toReversed()) {
        if (!isObject(source)) this.#refuse(key.range[0], '<< must be given a map or a list of maps');
        for (const [inherited, item] of Object.entries(source)) {
          // Against the specification, kubectl lets a merge overwrite the keys above it.
          if (this.#schema === 'kubectl' || !written.has(inherited)) put(object, inherited, item);
        }
      }
    }
    return object;
  }

  #expand(alias: Alias.Parsed, depth: number): Json {
    const [offset] = alias.range;
    const target = this.#anchors.get(alias.source);
    if (!target) this.#refuse(offset, 'an alias has no anchor before it; quote a value that starts with *');
    const value = this.anchoredValues.get(target);
    if (value === undefined) this.#refuse(offset, 'an alias refers to a value that contains it');
    this.targets.set(alias, target);
    return this.#copy(value, depth, offset);
  }

  #copy(value: Json, depth: number, offset: number): Json {
    this.#charge(CHARACTERS_PER_VALUE + (typeof value === 'string' ? value.length : 0), offset);
    if (value === null || typeof value !== 'object') return value;
    if (depth >= LIMITS.yamlDepth) this.#refuse(offset, TOO_DEEP);
    if (Array.isArray(value)) return value.map((item) => this.#copy(item, depth + 1, offset));
    const copy: JsonObject = {};
    for (const [key, item] of Object.entries(value)) {
      this.#charge(key.length, offset);
      put(copy, key, this.#copy(item ?? null, depth + 1, offset));
    }
    return copy;
  }

  #charge(characters: number, offset: number): void {
    this.#allowance -= characters;
    this.#budget.tokens -= characters / CHARACTERS_PER_VALUE;
    if (this.#allowance < 0) this.#refuse(offset, 'aliases expand to too much data', 'too-large');
    if (this.#budget.tokens < 0) this.#refuse(offset, TOO_MUCH, 'too-large');
  }
}

function put(object: JsonObject, key: string, value: Json | undefined): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

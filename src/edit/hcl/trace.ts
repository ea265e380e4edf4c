import { yieldToEventLoop } from '../../util/time-slice.ts';
import { quoted } from '../../util/words.ts';
import {
  type Block,
  blocksOfType,
  keyOf,
  localsOf,
  type Module,
  settingOf,
  winningFile,
} from './configuration.ts';
import { collectReads, type Reads } from './paths.ts';
import { attributeOf, descendantsOf, type Entry, entriesOf, type Expression, fingerprint } from './syntax.ts';

type Steps = readonly (string | null)[];

/** An expression, with the module and the block that hold it. */
export interface Use {
  module: Module;
  block: Block | undefined;
  expression: Expression;
  /**
   * The value passes through a provider or a remote module, whose code is not in the repository.
   * That code may or may not pass the value on. Proviso assumes that it never executes a size or a tag.
   */
  isDoubtful: boolean;
}

/** Something that a value is made from. */
export interface Input {
  name: string;
  fingerprint: string;
  isDoubtful: boolean;
}

const ORDINARY_KEY =
  /(?:^|_)(?:tags|labels|description|size|count|capacity|replicas|cpu|memory|storage|iops|throughput|sku|sku_name|tier|class|(?:instance|machine|node|volume|disk)_types?)$/;
const MOST_STEPS = 12;
const MOST_INPUTS = 20_000;

/** Follows references back through locals, variables, module calls, outputs, resources and data sources. */
export class Trace {
  readonly inputs = new Map<string, Input>();
  readonly reads: Reads = new Map();
  /** The root module's variables among the inputs. The environment can set them too. */
  readonly rootVariables = new Set<string>();
  /** True if the trace stopped at its limit, so that inputs are missing. */
  isPartial = false;
  readonly #pending: (Use & { steps: Steps })[] = [];

  static async of(uses: readonly Use[]): Promise<Trace> {
    const trace = new Trace();
    for (const use of uses) trace.#pending.push({ ...use, expression: relevant(use), steps: [] });
    for (const use of trace.#pending) {
      trace.isPartial = trace.inputs.size > MOST_INPUTS;
      if (trace.isPartial) break;
      const isPart = !use.block || ['locals', 'variable'].includes(use.block.type);
      await collectReads(trace.reads, use.module, use.expression, isPart);
      for (const part of descendantsOf(use.expression)) {
        if (part.kind !== 'reference') continue;
        await yieldToEventLoop();
        trace.#follow(
          use,
          [...part.path, ...(part === use.expression ? use.steps : [])].slice(0, MOST_STEPS),
        );
      }
    }
    return trace;
  }

  #follow(from: Use, [root, name, ...steps]: Steps): void {
    const { module, block, isDoubtful } = from;
    const named = (type: string): Block[] =>
      name ? (module.blocks.get(`${type}.${name}`) ?? []) : blocksOfType(module, type);
    if (root === 'var')
      for (const { labels } of named('variable')) this.#variable(from, labels[0] ?? '', steps);
    else if (root === 'module')
      for (const { labels } of named('module')) this.#call(from, labels[0] ?? '', steps);
    else if (root === 'local') this.#local(from, name, steps);
    else if (root === 'each' && block) {
      const each = settingOf(module, keyOf(block), 'for_each') ?? attributeOf(block.body, 'for_each');
      const path = name === 'value' ? [null, ...steps] : [];
      this.#add(`${quoted('for_each')} of ${addressOf(module, block)}`, from, [each], path);
    } else if (root === 'self' && block) this.#resource(from, keyOf(block), [name ?? null, ...steps]);
    else if (root === 'data' || root === 'ephemeral') {
      const key = `${root}.${name}.${steps[0]}`;
      for (const source of module.blocks.get(key) ?? []) this.#whole(from, source, isDoubtful);
      // A `check` block may hold a data source of its own.
      if (block?.type === 'check') this.#whole(from, block, isDoubtful);
    } else {
      const [key, rest] =
        root === 'resource' ? [`${name}.${steps[0]}`, steps.slice(1)] : [`${root}.${name}`, steps];
      this.#resource(from, `resource.${key}`, inInstance(module, `resource.${key}`, rest));
    }
  }

  #local({ module, isDoubtful }: Use, name: string | null | undefined, steps: Steps): void {
    const blocks = module.blocks.get('locals') ?? [];
    // An override file may define it again.
    const locals = localsOf(module);
    const values = (name ? (locals.get(name) ?? []) : [...locals.values()].flat()).map(({ value }) => value);
    this.#add(
      `local ${quoted(module.prefix + (name ?? '*'))}`,
      { module, block: blocks[0], isDoubtful },
      values,
      steps,
    );
  }

  #variable({ module, isDoubtful }: Use, name: string, steps: Steps): void {
    const { caller, configuration } = module;
    const key = `variable.${name}`;
    const label = `variable ${quoted(module.prefix + name)}`;
    const own = { module, block: undefined, isDoubtful };
    const fallback = settingOf(module, key, 'default');
    // A type holds the defaults of optional attributes.
    this.#add(
      `the type of ${label}`,
      own,
      [settingOf(module, key, 'type'), settingOf(module, key, 'nullable')],
      [],
    );
    if (!caller) {
      this.rootVariables.add(name);
      const given = attributeOf(winningFile(configuration, name)?.document?.root, name);
      const isNull = given?.kind === 'literal' && given.value === null;
      this.#add(label, own, isNull ? [given, fallback] : [given ?? fallback], steps);
      return;
    }
    const call = `module.${caller.name}`;
    const block = caller.module.blocks.get(call)?.[0];
    const given = settingOf(caller.module, call, name);
    // A block named `_` holds arguments whose names would otherwise be meta-arguments.
    const escaped = (caller.module.blocks.get(call) ?? [])
      .flatMap(({ body }) => entriesOf(body))
      .filter((entry) => entry.key === '_')
      .map(({ value }) => attributeOf(value, name) ?? value);
    this.#add(label, { module: caller.module, block, isDoubtful }, [given ?? fallback, ...escaped], steps);
    this.#add(`the default of ${label}`, own, [fallback], steps);
  }

  #call(from: Use, name: string, steps: Steps): void {
    const key = `module.${name}`;
    const child = from.module.children.get(name);
    if (!child) {
      for (const block of from.module.blocks.get(key) ?? []) this.#whole(from, block, true);
      return;
    }
    const [output, ...rest] = inInstance(from.module, key, steps);
    for (const block of blocksOfType(child, 'output').filter(
      ({ labels }) => !output || labels[0] === output,
    )) {
      const value = settingOf(child, keyOf(block), 'value');
      const label = `output ${quoted(child.prefix + block.labels.join('.'))}`;
      this.#add(label, { module: child, block, isDoubtful: from.isDoubtful }, [value], output ? rest : []);
    }
  }

  #resource(from: Use, key: string, [step, ...rest]: Steps): void {
    const blocks = from.module.blocks.get(key) ?? [];
    const [block] = blocks;
    if (!block) return;
    const name = block.labels[0] === 'terraform_data' && step === 'output' ? 'input' : step;
    const isNamed = ({ key: entryKey, labels }: Entry): boolean => (labels?.[0] ?? entryKey) === name;
    const entries = blocks.flatMap(({ body }) => entriesOf(body).filter(isNamed));
    if (entries.length === 0) {
      this.#whole(from, block, from.isDoubtful || Boolean(name));
      return;
    }
    const label = `${quoted(name ?? '')} of ${addressOf(from.module, block)}`;
    const steps = entries.some(({ labels }) => labels) ? [] : rest;
    this.#add(
      label,
      { ...from, block },
      entries.map(({ value }) => value),
      steps,
    );
  }

  #whole({ module }: Use, block: Block, isDoubtful: boolean): void {
    const bodies = module.blocks.get(keyOf(block))?.map(({ body }) => body) ?? [];
    this.#add(addressOf(module, block), { module, block, isDoubtful }, bodies, []);
  }

  #add(name: string, place: Omit<Use, 'expression'>, values: (Expression | undefined)[], steps: Steps): void {
    const { module, block, isDoubtful } = place;
    const key = JSON.stringify([name, steps, isDoubtful]);
    if (this.inputs.has(key)) return;
    const uses = values
      .flatMap((value) => (value ? narrowed(value, steps) : []))
      .map(({ expression, rest }) => ({
        module,
        block,
        isDoubtful,
        expression: relevant({ isDoubtful, expression }),
        steps: rest,
      }));
    const print = uses.map((use) => `${use.steps.length}${fingerprint(use.expression)}`).join();
    this.inputs.set(key, { name, isDoubtful, fingerprint: print });
    for (const use of uses) this.#pending.push(use);
  }
}

export function addressOf(module: Module, block: Block): string {
  return quoted(module.prefix + keyOf(block).replace(/^resource\./, ''));
}

/** Drops the index that picks one instance of a resource or module. */
function inInstance(module: Module, key: string, steps: Steps): Steps {
  return (settingOf(module, key, 'count') ?? settingOf(module, key, 'for_each')) ? steps.slice(1) : steps;
}

/** The parts of an expression that the steps select, as far as its text shows. */
function narrowed(expression: Expression, steps: Steps): { expression: Expression; rest: Steps }[] {
  const [step, ...rest] = steps;
  if (step === undefined) return [{ expression, rest: steps }];
  if (
    expression.kind === 'object' &&
    step !== null &&
    expression.entries.every(({ key }) => key !== undefined)
  ) {
    const value = attributeOf(expression, step);
    return value ? narrowed(value, rest) : [];
  }
  if (expression.kind === 'call' && expression.name === 'merge' && !expression.spread && step !== null) {
    // Each part is kept apart, since a later map hides the whole of a key.
    return expression.items.flatMap((item) => narrowed(item, [step]));
  }
  return [{ expression, rest: steps }];
}

/** Drops what cannot affect a value: `depends_on`, and in a doubtful use also sizes and tags. */
export function relevant({ expression, isDoubtful }: Pick<Use, 'expression' | 'isDoubtful'>): Expression {
  const inner = (child: Expression): Expression => relevant({ expression: child, isDoubtful });
  if (expression.kind === 'literal')
    return isDoubtful && typeof expression.value === 'number' ? { ...expression, value: 0 } : expression;
  if ('items' in expression) return { ...expression, items: expression.items.map(inner) };
  if (!('entries' in expression)) return expression;
  const isKept = ({ key = '', labels, value }: Entry): boolean => {
    if (key === 'depends_on' && expression.kind === 'body') return false;
    const isNumber = value.kind === 'literal' && typeof value.value === 'number';
    return !isDoubtful || labels !== undefined || !(isNumber || ORDINARY_KEY.test(key));
  };
  const entries = expression.entries.filter(isKept).map((entry) => ({ ...entry, value: inner(entry.value) }));
  return { ...expression, entries };
}

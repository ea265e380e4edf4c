import { yieldToEventLoop } from '../../util/time-slice.ts';
import { clipped, quoted } from '../../util/words.ts';
import { type Block, type Configuration, joined, type Module, settingOf } from './configuration.ts';
import { isRead, type Read, readOfCall, readsFile } from './paths.ts';
import {
  attributeOf,
  childrenOf,
  descendantsOf,
  entriesOf,
  type Expression,
  fingerprint,
  type Loop,
} from './syntax.ts';
import { addressOf, Trace, type Use } from './trace.ts';

/** A part of a configuration that runs code, fetches it, or decides where credentials go. */
export interface Sink {
  subject: string;
  file: string;
  uses: Use[];
  /** No intent may change it, or a value that reaches it. */
  isGuarded?: boolean;
  /** It decides where an apply goes or what it runs, although a plan's changes do not show it. */
  steersApply?: boolean;
  /** Removing it matters too, since a default then applies. */
  mattersWhenGone?: boolean;
  /** Only a change to its own text matters, not one to the values that reach it. */
  ignoresValues?: boolean;
  /** It reads files, and does not act on what they hold. */
  ignoresContent?: boolean;
  /** It starts a program, which may load any file near it. */
  runsProgram?: boolean;
}

const PASSIVE_BLOCKS = new Set(['variable', 'locals', 'output', 'moved', 'removed', 'resource', 'check']);
const CALL_SETTINGS = new Set(['source', 'version', 'providers']);
/** Data sources of these providers only look something up, except those that read a secret or invoke something. */
const LOOKUP = /^(?:aws|google|azurerm)_/;
const NOT_A_LOOKUP =
  /invo[ck]|exec|query|secret|parameter|kms|key|object|blob|token|credential|password|auth|jwt|sign|sas/;

export function isActiveCall(expression: Expression): expression is Expression & { kind: 'call' } {
  return (expression.kind === 'call' && /::|^templatestring$/.test(expression.name)) || readsFile(expression);
}

export async function sinksOf(configuration: Configuration): Promise<Map<string, Sink>> {
  const sinks = new Map<string, Sink>();
  for (const module of configuration.modules) {
    for (const block of [...module.blocks.values()].flat()) {
      await yieldToEventLoop();
      for (const [key, sink] of sinksIn(module, block)) {
        const uses = sinks.get(module.prefix + key)?.uses ?? [];
        for (const use of sink.uses) uses.push(use);
        sinks.set(module.prefix + key, { ...sink, uses });
      }
    }
  }
  return sinks;
}

function sinksIn(module: Module, block: Block): [string, Sink][] {
  const { type, labels, body } = block;
  const found: [string, Sink][] = [];
  const address = addressOf(module, block);
  const name = quoted(clipped(labels.join('.'), 100));
  const add = (
    subject: string,
    expressions: Expression[],
    traits: Partial<Sink> = {},
    key = subject,
  ): void => {
    const uses = expressions.map((expression) => ({ module, block, expression, isDoubtful: false }));
    if (uses.length > 0) found.push([key, { subject, file: block.document.path, uses, ...traits }]);
  };
  const members = (...keys: string[]): Expression[] =>
    entriesOf(body)
      .filter(
        (entry) =>
          keys.includes(entry.key ?? '') ||
          (entry.key === 'dynamic' && keys.includes(entry.labels?.[0] ?? '')),
      )
      .map((entry) => ({ ...body, kind: 'body', entries: [entry] }));
  const settings = { isGuarded: true, mattersWhenGone: true };

  if (type === 'provider') {
    const runsProgram = descendantsOf(body).some((part) => entriesOf(part).some(({ key }) => key === 'exec'));
    const alias = fingerprint(attributeOf(body, 'alias'));
    add(
      `provider ${name}`,
      [body],
      { ...settings, runsProgram, steersApply: true },
      `provider ${name} ${alias}`,
    );
  } else if (type === 'terraform') {
    for (const key of new Set(entriesOf(body).map((entry) => entry.key ?? '')))
      if (key !== 'required_version' && key !== '//')
        add(key === 'backend' ? 'the backend' : quoted(key), members(key), {
          ...settings,
          runsProgram: key === 'encryption',
          steersApply: key === 'backend' || key === 'cloud',
        });
  } else if (type === 'module') {
    const isLocal = module.children.has(labels[0] ?? '');
    add(`the source of module ${name}`, members('source'), { isGuarded: true, ignoresContent: isLocal });
    add(`the version of module ${name}`, members('version'), settings);
    add(`${quoted('providers')} of module ${name}`, members('providers'), settings);
    const entries = entriesOf(body).filter(({ key = '' }) => !CALL_SETTINGS.has(key));
    const expression: Expression = { ...body, kind: 'body', entries };
    if (!isLocal)
      add(`the input of remote module ${name}`, [expression], {
        uses: [{ module, block, expression, isDoubtful: true }],
      });
  } else if (type === 'data' || type === 'ephemeral') {
    const [kind = ''] = labels;
    const ignoresValues = type === 'data' && LOOKUP.test(kind) && !NOT_A_LOOKUP.test(kind);
    const uses = [
      { module, block, expression: body, isDoubtful: false },
      ...(ignoresValues ? [] : switchesOf(module)),
    ];
    add(`${type === 'data' ? 'data source' : 'ephemeral resource'} ${name}`, [body], {
      uses,
      ignoresValues,
      ignoresContent: /^(?:archive|local|local_sensitive)_file$/.test(kind),
      runsProgram: /^(?:external|shell_script)$|_external$/.test(kind),
    });
  } else if (!PASSIVE_BLOCKS.has(type))
    add(`the ${quoted(type)} block`, [body], {}, `${type} ${fingerprint(body)}`);

  if (type === 'check') add(`a data source of check ${name}`, members('data'), { runsProgram: true });
  if (type === 'resource' || type === 'removed') {
    add(`a provisioner of ${address}`, members('provisioner', 'connection'), {
      isGuarded: true,
      steersApply: true,
    });
    add(`${quoted('postrender')} of ${address}`, members('postrender'), {
      isGuarded: true,
      runsProgram: true,
      steersApply: true,
    });
  }
  for (const { call, inputs } of callsIn(module, body, []))
    add(
      `a call of ${quoted(call.name)}`,
      inputs,
      { ignoresContent: !isActiveTemplate(module, call) },
      `${address} ${call.name} ${inputs.map(fingerprint).join()}`,
    );
  return found;
}

/** `count` and `for_each` of the calls that lead to a module decide whether its data sources run. */
function switchesOf({ caller }: Module): Use[] {
  if (!caller) return [];
  const { module, name } = caller;
  const block = module.blocks.get(`module.${name}`)?.[0];
  const own = ['count', 'for_each', 'enabled'].flatMap(
    (key) => settingOf(module, `module.${name}`, key) ?? [],
  );
  return [
    ...own.map((expression) => ({ module, block, expression, isDoubtful: false })),
    ...switchesOf(module),
  ];
}

function isActiveTemplate(module: Module, call: Expression & { kind: 'call' }): boolean {
  if (call.name !== 'templatefile') return !readsFile(call);
  const read = readOfCall(module, call);
  return !read || [...module.configuration.activeTemplates].some((path) => isRead(path, read));
}

/** Each call that reads a file or runs a provider's code, with the expressions that decide what it does. */
function callsIn(
  module: Module,
  expression: Expression,
  outer: Loop[],
): { call: Expression & { kind: 'call' }; inputs: Expression[] }[] {
  const loops = expression.kind === 'other' && expression.loop ? [...outer, expression.loop] : outer;
  const below =
    'entries' in expression
      ? expression.entries.flatMap(({ key, labels, computedKey, value }) => {
          // In JSON, the label of a dynamic block is a key.
          const bodies = labels ? [{ step: labels[0] ?? '', value }] : entriesOf(value);
          const dynamic = (key === 'dynamic' ? bodies : []).map(({ step, value: inner }) => ({
            names: [step, firstName(attributeOf(inner, 'iterator'))],
            over: attributeOf(inner, 'for_each') ?? inner,
          }));
          return [computedKey ?? [], value]
            .flat()
            .flatMap((child) => callsIn(module, child, [...loops, ...dynamic]));
        })
      : childrenOf(expression).flatMap((child) => callsIn(module, child, loops));
  if (!isActiveCall(expression)) return below;
  const isPathOnly =
    expression.name === 'templatefile' && !expression.spread && !isActiveTemplate(module, expression);
  const items = isPathOnly ? expression.items.slice(0, 1) : expression.items;
  const roots = new Set(
    items.flatMap(descendantsOf).map((part) => part.kind === 'reference' && part.path[0]),
  );
  const isBound = loops.some(({ names }) => names.some((name) => roots.has(name)));
  const inputs = [{ ...expression, items }, ...(isBound ? loops.map(({ over }) => over) : [])];
  return [{ call: expression, inputs }, ...below];
}

export function firstName(expression: Expression | undefined): string {
  if (expression?.kind === 'reference') return expression.path[0] ?? '';
  return expression?.kind === 'literal' ? (String(expression.value).split('.')[0] ?? '') : '';
}

/** The files whose content a sink acts on. */
export async function readsOfSink(sink: Sink): Promise<Read[]> {
  if (sink.ignoresValues || sink.ignoresContent) return [];
  const reads = [...(await Trace.of(sink.uses)).reads.values()];
  const module = sink.uses[0]?.module;
  if (!sink.runsProgram || !module) return reads;
  const { folder } = module.configuration;
  const outside = reads
    .filter(({ path, extent }) => extent !== 'prefix' && /\.\w+$/.test(path))
    .map(({ path }) => joined(path, '..'));
  return [...reads, ...[folder, module.folder, ...outside].map((path): Read => ({ path, extent: 'folder' }))];
}

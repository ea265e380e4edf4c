import { posix } from 'node:path';
import { LIMITS } from '../../util/limits.ts';
import { isInside } from '../../util/file-paths.ts';
import { isSliceOver, yieldToEventLoop } from '../../util/time-slice.ts';
import {
  type Configuration,
  joined,
  localsOf,
  type Module,
  settingOf,
  winningFile,
} from './configuration.ts';
import { attributeOf, childAt, childrenOf, type Expression } from './syntax.ts';

/** A place in the repository that a configuration may read. */
export interface Read {
  path: string;
  /** `folder`: the path and all below it. `prefix`: every path that starts so. */
  extent: 'file' | 'folder' | 'prefix';
}

/** As much of a string as is known without a plan. */
interface Known {
  text: string;
  isWhole: boolean;
}

const UNKNOWN: Known = { text: '', isWhole: false };
const MOST_STEPS = 200;

export function readsFile(call: Expression): call is Expression & { kind: 'call' } {
  return call.kind === 'call' && /^(?:file\w*|templatefile)$/.test(call.name);
}

export function isRead(path: string, read: Read): boolean {
  if (read.extent === 'file') return path === read.path;
  return read.extent === 'prefix' ? path.startsWith(read.path) : isInside(path, read.path);
}

/** Paths are as Terraform has them: relative to the root module. */
export function knownText(
  module: Module,
  expression: Expression | undefined,
  budget = { steps: MOST_STEPS },
): Known {
  if (!expression || budget.steps-- <= 0) return UNKNOWN;
  if (expression.kind === 'literal') return { text: String(expression.value), isWhole: true };
  if (expression.kind === 'call' && /^(?:abspath|pathexpand|tostring)$/.test(expression.name))
    return knownText(module, expression.items[0], budget);
  if (expression.kind === 'template') {
    let text = '';
    for (const part of expression.parts) {
      const known =
        typeof part === 'string' ? { text: part, isWhole: true } : knownText(module, part, budget);
      text += known.text;
      if (!known.isWhole || text.length > LIMITS.hclBytes) return { text, isWhole: false };
    }
    return { text, isWhole: true };
  }
  if (expression.kind !== 'reference') return UNKNOWN;
  const [root, name, ...rest] = expression.path;
  if (root === 'path') {
    const below =
      name === 'module' ? posix.relative(`/${module.configuration.folder}`, `/${module.folder}`) : '';
    return { text: below ? `./${below}` : '.', isWhole: true };
  }
  const [owner, value] = name ? definitionOf(module, root, name) : [module];
  const inner = rest.reduce(
    (parent, step) =>
      step === null ? undefined : childAt(parent, parent?.kind === 'tuple' ? Number(step) : step),
    value,
  );
  return knownText(owner, inner, budget);
}

function definitionOf(module: Module, root: string | null | undefined, name: string): [Module, Expression?] {
  if (root === 'local') return [module, localsOf(module).get(name)?.at(-1)?.value];
  if (root !== 'var') return [module];
  const { caller, configuration } = module;
  const given = caller
    ? settingOf(caller.module, `module.${caller.name}`, name)
    : attributeOf(winningFile(configuration, name)?.document?.root, name);
  return given
    ? [caller?.module ?? module, given]
    : [module, settingOf(module, `variable.${name}`, 'default')];
}

/** What a call of a file function reads. */
export function readOfCall(module: Module, call: Expression & { kind: 'call' }): Read | undefined {
  let known = knownText(module, call.items[0]);
  if (call.name === 'fileset' && known.isWhole)
    known = {
      text: `${known.text}/${knownText(module, call.items[1]).text.replace(/[*?[{].*/s, '')}`,
      isWhole: false,
    };
  return readAt(module.configuration, known, 'file');
}

function readAt(
  { folder }: Configuration,
  { text, isWhole }: Known,
  extent: Read['extent'],
): Read | undefined {
  if (/^[/~]|:\/\//.test(text)) return undefined;
  const path = joined(folder, text);
  if (/^\.\.(?:\/|$)/.test(path)) return undefined;
  if (isWhole) return { path, extent };
  return { path: path !== '' && /(?:^|\/)\.{0,2}$/.test(text) ? `${path}/` : path, extent: 'prefix' };
}

/** Places without repeats, by extent and path. */
export type Reads = Map<string, Read>;

export function addRead(reads: Reads, read: Read | undefined): void {
  if (read) reads.set(`${read.extent} ${read.path}`, read);
}

/**
 * Providers and programs take paths as plain strings, so every word of every string may be one.
 * With `filesOnly`, a string does not stand for a folder: a local value is often only the start of a path.
 */
export async function collectReads(
  reads: Reads,
  module: Module,
  start: Expression,
  filesOnly: boolean,
): Promise<void> {
  const pending: [Expression, boolean][] = [[start, filesOnly]];
  for (const [expression, onlyFiles] of pending) {
    if (isSliceOver()) await yieldToEventLoop();
    const isText = ['literal', 'template', 'reference'].includes(expression.kind);
    // `basename(abspath(path.root))` is a common tag, and reads nothing.
    const isBasename = expression.kind === 'call' && expression.name === 'basename';
    for (const child of childrenOf(expression))
      pending.push([child, onlyFiles || isText || isBasename || readsFile(expression)]);
    if (readsFile(expression)) addRead(reads, readOfCall(module, expression));
    if (!isText) continue;
    const { text, isWhole } = knownText(module, expression);
    for (const word of new Set([...text.split(/[\s"'=;&|<>()]+/), text])) {
      if (word === '' || word.length > 500) continue;
      const isCut = !isWhole && text.endsWith(word);
      const mayBeFolder =
        !onlyFiles && (word.includes('/') || (word === '.' && expression.kind === 'reference'));
      if (isCut && !mayBeFolder) continue;
      addRead(
        reads,
        readAt(module.configuration, { text: word, isWhole: !isCut }, mayBeFolder ? 'folder' : 'file'),
      );
    }
  }
}

export async function readsOf({ modules, varFiles }: Configuration): Promise<Read[]> {
  const reads: Reads = new Map();
  for (const module of modules) {
    for (const { type, labels, body } of [...module.blocks.values()].flat()) {
      const isLocalCall = type === 'module' && module.children.has(labels[0] ?? '');
      await collectReads(reads, module, body, isLocalCall || ['locals', 'variable', 'output'].includes(type));
    }
  }
  const [root] = modules;
  for (const { document } of varFiles)
    if (root && document) await collectReads(reads, root, document.root, true);
  return [...reads.values()];
}

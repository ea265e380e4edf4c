import { posix } from 'node:path';
import { ProvisoError } from '../../util/errors.ts';
import { folderOf } from '../../util/file-paths.ts';
import { clipped, quoted } from '../../util/words.ts';
import type { Inputs } from '../inputs.ts';

const MOST_IMPORTS = 2000;
const GAP = String.raw`(?:\s|(?://|#)[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*`;
const LITERAL = String.raw`@"(?:[^"]|"")*"|@'(?:[^']|'')*'|"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\[^])*'`;
// Jsonnet allows only a literal after the keyword. Comments and strings are searched too, so none can hide one.
const IMPORT = new RegExp(`import(str|bin)?(?=${GAP}(${LITERAL}))`, 'g');
const ESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

/** Records every file that these programs may import, and refuses an import that could leave the repository. */
export async function followImports(
  start: { files: string[]; snippets: string[] },
  libraries: string[],
  inputs: Inputs,
): Promise<void> {
  const { snapshot } = inputs;
  const visited = new Set<string>();

  async function visitFile(path: string): Promise<void> {
    // A linked file imports from beside the link.
    const [entry, folder] = await Promise.all([inputs.follow(path), snapshot.resolve(folderOf(path))]);
    const key = `${folder?.path}\0${entry?.path}`;
    if (entry?.type !== 'file' || !folder || visited.has(key)) return;
    visited.add(key);
    await visitCode((await snapshot.bytes(entry)).toString(), folder.path);
  }

  async function visitCode(code: string, folder: string): Promise<void> {
    if (code.split('import').length > MOST_IMPORTS)
      throw new ProvisoError('too-large', `a Jsonnet file in ${quoted(folder)} has too many imports`);
    for (const [, asData, literal = ''] of code.matchAll(IMPORT)) {
      const written = textOf(literal);
      if (written.startsWith('/') || written.includes('\0'))
        throw new ProvisoError(
          'forbidden',
          `the import ${quoted(clipped(written, 200))} leads out of the repository`,
        );
      for (const [index, root] of [folder, ...libraries].entries()) {
        const path = `${root}/${written}`;
        const entry = await inputs.follow(path);
        if (!asData) await visitFile(path);
        // Only a file that is sure to be found beside the importer spares the libraries a look.
        const isDirect =
          entry?.path === posix.join(folder, written) && !written.replace(/^(?:\.\.?\/)*/, '').includes('..');
        if (index === 0 && entry?.type === 'file' && isDirect) break;
      }
    }
  }

  for (const path of start.files) await visitFile(path);
  for (const snippet of start.snippets) await visitCode(snippet, '');
}

function textOf(literal: string): string {
  const quote = literal.slice(-1);
  if (literal.startsWith('@')) return literal.slice(2, -1).replaceAll(quote + quote, quote);
  return literal
    .slice(1, -1)
    .replace(/\\(?:u([\da-fA-F]{4})|([^]))/g, (_, code: string | undefined, character: string) =>
      code === undefined ? (ESCAPES[character] ?? character) : String.fromCharCode(Number.parseInt(code, 16)),
    );
}

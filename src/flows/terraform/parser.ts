import { HclReader } from '../../edit/hcl/reader.ts';
import { requireHere } from '../../paths.ts';

let reader: Promise<HclReader> | undefined;

/** Loads the parser's WebAssembly on first use. */
export function hclReader(): Promise<HclReader> {
  reader ??= load();
  return reader;
}

async function load(): Promise<HclReader> {
  const { Language, Parser } = await import('web-tree-sitter');
  await Parser.init();
  const grammar = requireHere.resolve('@tree-sitter-grammars/tree-sitter-hcl/tree-sitter-hcl.wasm');
  const language = await Language.load(grammar);
  return new HclReader(() => new Parser().setLanguage(language));
}

// Lists what the redactor hides in the YAML of real repositories, so that a reader can judge each hidden value.
// Usage: node bench/redaction.ts [--all] REPOSITORY[@COMMIT]...
// By default it takes the fields that the last 25 first-parent commits change. With --all it takes every value
// in up to 400 files of the last commit.
import { execFileSync } from 'node:child_process';
import { parseAllDocuments } from 'yaml';
import { describeField, diffFields, locate } from '../src/kube/field-diff.ts';
import { redactValue } from '../src/redact/fields.ts';
import { redactSource } from '../src/redact/source.ts';
import { nodesOf } from '../src/util/json-edit.ts';
import { type Json, type JsonPath, valueAt } from '../src/util/json.ts';

const [COMMITS, FILES, LARGEST_FILE] = [25, 400, 100_000];
const takesAll = process.argv.includes('--all');
const total = { values: 0, hidden: 0 };

for (const argument of process.argv.slice(2).filter((one) => one !== '--all')) {
  const [folder = '', tip = 'HEAD'] = argument.split('@');
  const git = (...args: string[]): string =>
    execFileSync('git', ['-C', folder, ...args], { encoding: 'utf8', maxBuffer: 2 ** 28, stdio: 'pipe' });
  const read = (commit: string, path: string): string => {
    try {
      const text = git('show', `${commit}:${path}`);
      return text.length > LARGEST_FILE ? '' : text;
    } catch {
      // The commit adds or deletes the file.
      return '';
    }
  };
  const yamlFiles = (listing: string): string[] =>
    listing.split('\n').filter((path) => /\.ya?ml$/.test(path));

  if (takesAll) {
    const paths = yamlFiles(git('ls-tree', '-r', '--name-only', tip));
    const step = Math.ceil(paths.length / FILES);
    for (const path of paths.filter((_, index) => index % step === 0)) compare(path, '', read(tip, path));
    continue;
  }
  for (const commit of git('rev-list', '--first-parent', `-${COMMITS}`, tip).trim().split('\n')) {
    for (const path of yamlFiles(git('diff-tree', '-r', '--name-only', `${commit}^`, commit)))
      compare(path, read(`${commit}^`, path), read(commit, path));
  }
}
console.log(`${total.hidden} of ${total.values} values are hidden, wholly or in part`);

function compare(file: string, before: string, after: string): void {
  const [old, next] = [documentsOf(before), documentsOf(after)];
  if (!old || !next) return compareLines(file, before, after);
  const changes = diffFields(old, next);
  for (const root of [old, next]) {
    const safe = redactValue(root);
    for (const change of changes.filter(({ from, to }) => (root === old ? from : to) !== undefined)) {
      const start = locate(root, change.path);
      for (const [path, value] of nodesOf(valueAt(root, ...start), start))
        if (typeof value !== 'object') count(`${file} ${nameOf(root, path)}`, value, valueAt(safe, ...path));
    }
  }
}

/** A template is no YAML, so its lines count as its values. */
function compareLines(file: string, before: string, after: string): void {
  for (const [text = '', other = ''] of [
    [before, after],
    [after, before],
  ]) {
    const [unchanged, safe] = [new Set(other.split('\n')), redactSource(file, text).split('\n')];
    for (const [index, line] of text.split('\n').entries())
      if (line.trim() && !unchanged.has(line)) count(file, line, safe[index]);
  }
}

function documentsOf(text: string): Record<string, Json> | undefined {
  const documents = parseAllDocuments(text, { logLevel: 'silent' });
  if (/^\s*\{\{|: \{\{/m.test(text) || documents.some(({ errors }) => errors.length > 0)) return undefined;
  return Object.fromEntries(documents.map((one, index) => [index, one.toJS({ maxAliasCount: -1 })]));
}

function nameOf(root: Json, path: JsonPath): string {
  const name = valueAt(root, ...path.slice(0, -1), 'name');
  const field = describeField(path.slice(-3).map((key) => (typeof key === 'string' ? key : { index: key })));
  return typeof name === 'string' ? `${field} (${name})` : field;
}

function count(place: string, value: Json, shown: Json | undefined): void {
  total.values++;
  if (shown === value) return;
  total.hidden++;
  const [text, safe] = [
    typeof value === 'string' ? value : JSON.stringify(value),
    typeof shown === 'string' ? shown : '',
  ];
  const at = Math.max(0, safe.indexOf('[redacted]'));
  console.log(`${place}\t${JSON.stringify(text.slice(Math.max(0, at - 40), at + 60))}`);
}

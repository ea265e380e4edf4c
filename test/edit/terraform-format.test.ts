import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { setAttribute, setVars } from '../../src/flows/terraform/edit.ts';
import { isObject } from '../../src/util/json.ts';
import { snapshotOf, variable, workspace } from '../support/hcl.ts';
import { tempDir } from '../support/repo.ts';

const SAMPLE = { seed: Number(process.env.SEED ?? 6), numRuns: Number(process.env.RUNS ?? 150) };
const PIECES = [
  '$',
  '%',
  '{',
  '}',
  '${',
  '%{',
  '$${',
  '"',
  '\\',
  '\n',
  '\r',
  '\t',
  ' ',
  '#',
  '//',
  '/*',
  '=',
  'a',
  'é',
  '日',
  '😀',
  'EOT',
  '\0',
  '~',
];

const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }).map((pieces) => pieces.join(''));
const key = fc.constantFrom('a', 'bb', 'long_name', 'a-b', 'k.io/r', 'for', 'null', '1', 'é 😀', '${x}');
const scalar = fc.oneof(
  text,
  text.map((line) => `${line}\n`),
  fc.integer({ min: -3, max: 3 }),
  fc.constantFrom(1.5, 1e21, 1e-7, true, false),
);
const { value } = fc.letrec<any>((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, scalar, fc.array(tie('value'), { maxLength: 4 }), tie('map')),
  map: fc.dictionary(key, fc.option(tie('value')), { maxKeys: 4, noNullPrototype: true }),
}));
const cases = await fc.sample(
  fc.record({ old: value, change: value, choices: fc.array(fc.nat(11), { minLength: 80 }) }),
  SAMPLE,
);

/** A value as people lay it out, before `terraform fmt`. */
function written(it, pick: () => number, isAttribute = false): string {
  if (isAttribute && typeof it === 'string' && /^[a-zé #=/]+\n$/.test(it))
    return `<<-EOT\n    ${it.trim()}x\n  EOT`;
  if (typeof it === 'string')
    return JSON.stringify(it).replace(/[$%]/g, (sign) => `\\u002${sign === '$' ? 4 : 5}`);
  if (typeof it !== 'object' || it === null) return String(it);
  const name = (word) => (/^(?!for|null)[a-z][\w-]*$/.test(word) ? word : written(word, pick));
  const items = Array.isArray(it)
    ? it.map((item) => written(item, pick))
    : Object.entries(it).map(
        ([word, item]) => `${name(word)} ${pick() === 0 ? ':' : '='} ${written(item, pick)}`,
      );
  const [open, close] = Array.isArray(it) ? '[]' : '{}';
  if (pick() < 4) return `${open}${items.join(', ')}${close}`;
  const hasCommas = Array.isArray(it) || pick() < 3;
  const comment = () => [' # a = 1', ' // b', '\n# c', '\n', ' /* d */'][pick()] ?? '';
  const lines = items.map(
    (item, index) => `${item}${hasCommas && (index < items.length - 1 || pick() < 6) ? ',' : ''}${comment()}`,
  );
  return [open + comment(), ...lines, close].join('\n');
}

function merged(old, change) {
  if (!isObject(change)) return change;
  const result = { ...(isObject(old) ? old : {}) };
  for (const [name, child] of Object.entries(change)) {
    if (child === null) delete result[name];
    else result[name] = merged(result[name], child);
  }
  return result;
}

function folder(tool, files: [string, string][]) {
  const dir = tempDir();
  const env = { PATH: process.env.PATH, CHECKPOINT_DISABLE: '1', HOME: dir };
  for (const [name, content] of files) writeFileSync(join(dir, name), content);
  const run = (args, input = '') =>
    execFileSync(tool, args, { cwd: dir, env, input, encoding: 'utf8', maxBuffer: 1e8 });
  return {
    run,
    read: (name) => readFileSync(join(dir, name), 'utf8'),
    evaluate: (expression) =>
      JSON.parse(
        Buffer.from(
          JSON.parse(run(['console'], `base64encode(jsonencode(${expression}))`)),
          'base64',
        ).toString(),
      ),
  };
}

const declared = (index) =>
  ['v', 'before', 'n'].map((name) => variable(`${name}${index}`, 'default = null')).join('');
const all = (expression) => `[${cases.map((_, index) => expression(index)).join(', ')}]`;
const attributes = ({ old, choices }, index, name, next = 0) =>
  `before${index} = 1 # x\n${name} = ${written(old, () => choices[next++ % choices.length], true).replace(/(?<!EOT)$/, ' # y')}\n`;

test.each(['terraform', 'tofu'])(
  '%s finds edited variable files formatted, and reads the values',
  { timeout: 600_000 },
  async (tool) => {
    const names = cases.map((_, index) => `c${index}.auto.tfvars${index % 5 === 4 ? '.json' : ''}`);
    const before = folder(
      tool,
      cases.map((one, index) => [
        names[index],
        index % 5 === 4
          ? JSON.stringify({ [`v${index}`]: one.old }, null, index % 2 ? 2 : 0)
          : attributes(one, index, `v${index}`).replaceAll('\n', index % 5 === 3 ? '\r\n' : '\n'),
      ]),
    );
    before.run(['fmt']);
    const empty = await snapshotOf({ 'main.tf': '' });
    const files: [string, string][] = [['main.tf', cases.map((_, index) => declared(index)).join('')]];
    for (const [index, { change }] of cases.entries()) {
      const name = names[index];
      const snapshot = empty.withEdits(
        new Map([
          ['infra/main.tf', declared(index)],
          [`infra/${name}`, before.read(name)],
        ]),
      );
      const vars = { [`v${index}`]: change, [`n${index}`]: change };
      const result = await setVars(snapshot, workspace({ varFiles: [name] }), vars).catch((error) => {
        throw new Error(`${JSON.stringify(change)} in\n${before.read(name)}`, { cause: error });
      });
      files.push([name, result.edits.get(`infra/${name}`)!]);
    }
    const after = folder(tool, files);
    after.run(['fmt']);
    for (const [name, content] of files) expect(content, name).toBe(after.read(name));
    expect(folder(tool, files).run(['fmt', '-check'])).toBe('');
    expect(after.evaluate(all((index) => `[var.v${index}, var.n${index}]`))).toEqual(
      cases.map(({ old, change }) => [merged(old, change), merged(undefined, change)]),
    );
  },
);

test('terraform finds edited resources formatted, and reads the values', { timeout: 600_000 }, async () => {
  // In JSON, a carriage return before an escape is refused.
  const isJson = (index) => index % 5 === 4 && !JSON.stringify(cases[index].change).includes('\\r');
  const names = cases.map((_, index) => `c${index}.tf${isJson(index) ? '.json' : ''}`);
  const source = (one, index) => {
    if (isJson(index))
      return JSON.stringify({ resource: { terraform_data: { [`r${index}`]: {} } } }, null, 2);
    const body = attributes(one, '', 'input').replace('before', 'triggers_replace');
    return `resource "terraform_data" "r${index}" {${[' triggers_replace = 1 ', ''][index % 10] ?? `\n${body}`}}\n`;
  };
  const before = folder(
    'terraform',
    cases.map((one, index) => [names[index], source(one, index)]),
  );
  before.run(['fmt']);
  const empty = await snapshotOf({ 'main.tf': '' });
  const files: [string, string][] = [];
  for (const [index, { change }] of cases.entries()) {
    const path = `infra/${names[index]}`;
    const snapshot = empty.withEdits(new Map([[path, before.read(names[index])]]));
    const result = await setAttribute(snapshot, workspace(), `terraform_data.r${index}`, 'input', change);
    files.push([names[index], result.edits.get(path)!]);
  }
  const after = folder('terraform', files);
  after.run(['fmt']);
  for (const [name, content] of files) expect(content, name).toBe(after.read(name));
  after.run(['apply', '-auto-approve']);
  expect(after.evaluate(all((index) => `terraform_data.r${index}.input`))).toEqual(
    cases.map(({ change }) => change),
  );
});

import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { applyEdit } from '../../../src/util/json-edit.ts';
import { spliceYaml } from '../../../src/edit/yaml/splice.ts';
import { isObject, valueAt } from '../../../src/util/json.ts';
import { parseYaml } from '../../../src/yaml/parse.ts';

const RUNS = { seed: 20270102, numRuns: 210 };

const TRICKY = [
  ...`48213e7 20270102 1.10 0123 089 on oN no y N 1_000 1_ 0b11 0b-1 0o17 0o-7 0X1f 1e999 .5 . ._5 +1 -0 .inf .NaN ~
    null 12:30 1:2.5 2024-01-01 2024-1-1T1:2:3Z = << - --flag --- ... ? ?a :a a: a:b a#b #a &a *a !a |a >a %a @a
    [a] {a} a,b a?b it's "a" a\\b é 😀`.split(/\s+/),
  ...'| | a|a |a: b|a #b|- a|a\tb|a\nb|a\nb\n|a\n\n|\na| a\nb|a \nb|a\n b|a\n\tb|a\n---\nb|a\r\nb'.split('|'),
  ...'\u0007|\u007F|a\u0085b|a\u00A0|a\u2028b|\uFEFFa'.split('|'),
];

const BLOCK = `# head
kind: Thing   # trailing
spec:
   name: 'quoted'

   # on list
   list:
   -   a: one
       b: "two"
   -   - inner
       - 7
   - plain
   text: |
      line  

      more
   none: {}
   # tail
flow: { a: one, b: [1, 2], c: [] }
tall: [
  first, # one
  second
]
last: true
`;
const JSON_FILE = `${JSON.stringify({ a: { b: [1, { c: 'x' }], d: {} }, e: 'z' }, null, '\t')}\n`;
const SHARED = `base: &base
  tag: &tag v1
  list: &list [1, *tag]
  inner: &inner
    a: 1
child: &child
  <<: *base
  tag: own
copies:
  - *child
  - { <<: [*inner, *base], b: *list }
  - <<: *child
  - *tag
`;
const UNSHARED = [BLOCK, BLOCK.replaceAll('\n', '\r\n'), `\uFEFF${BLOCK.trimEnd()}`, JSON_FILE];

const read = (text) => parseYaml(text, 'a.yaml')[0].value;

function pathsIn(value, path = []) {
  if (typeof value !== 'object' || value === null) return [path];
  const children = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return [path, ...children.flatMap(([step, child]) => pathsIn(child, [...path, step]))];
}

function places(texts, accepts = Boolean) {
  const all = texts.flatMap((text) =>
    pathsIn(read(text)).map((path) => ({ text, path, old: valueAt(read(text), ...path) })),
  );
  return fc.constantFrom(...all.filter(accepts));
}

const strings = fc.oneof(
  fc.constantFrom(...TRICKY),
  fc.string(),
  fc.string({ unit: 'binary', maxLength: 3 }),
);
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 2 },
    strings,
    fc.constantFrom(null, true, 0, -1.5, 1e21, 1e-7),
    fc.array(tie('json'), { maxLength: 3 }),
    fc.dictionary(strings, tie('json'), { maxKeys: 3, noNullPrototype: true }),
  ),
}));

function addition({ path, old }, value, position) {
  if (Array.isArray(old)) return { op: 'insert', path: [...path, position % (old.length + 1)], value };
  return { op: 'set', path: [...path, position % 2 ? 'replicas' : 'added'], value };
}
const holdsEntries = ({ old }) => isObject(old) || Array.isArray(old);

test('any value set anywhere reads back as itself, and nothing else changes', async () => {
  await fc.assert(
    fc.property(places([...UNSHARED, SHARED]), json, ({ text, path }, value) => {
      const edit = { op: 'set', path, value };
      const spliced = spliceYaml(text, 0, edit);
      expect(read(spliced)).toEqual(applyEdit(read(text), edit));
      expect(text === JSON_FILE ? JSON.parse(spliced) : read(spliced)).toEqual(read(spliced));
    }),
    RUNS,
  );
});

test('anything can be added or removed beside anchors', async () => {
  await fc.assert(
    fc.property(
      places([SHARED], ({ path }) => path.length > 0),
      json,
      fc.nat(),
      (place, value, position) => {
        const adds = holdsEntries(place) && position % 3 > 0;
        const edit = adds ? addition(place, value, position) : { op: 'remove', path: place.path };
        expect(read(spliceYaml(SHARED, 0, edit))).toEqual(applyEdit(read(SHARED), edit));
      },
    ),
    { ...RUNS, numRuns: RUNS.numRuns / 3 },
  );
});

test('a scalar changes no byte outside itself, and setting it back restores the file', async () => {
  const words = places(UNSHARED, ({ old }) => typeof old === 'string' && !old.includes('\n'));
  await fc.assert(
    fc.property(words, fc.stringMatching(/^v[a-z\d./-]{2,9}$/), ({ text, path, old }, value) => {
      const spliced = spliceYaml(text, 0, { op: 'set', path, value });
      const occurrences = [...text.matchAll(new RegExp(old, 'g'))];
      expect(
        occurrences.map(({ index }) => text.slice(0, index) + value + text.slice(index + old.length)),
      ).toContain(spliced);
      expect(spliceYaml(spliced, 0, { op: 'set', path, value: old })).toBe(text);
    }),
    RUNS,
  );
});

test('adding and then removing restores the file', async () => {
  await fc.assert(
    fc.property(places(UNSHARED, holdsEntries), json, fc.nat(), (place, value, position) => {
      const edit = addition(place, value, position);
      const added = spliceYaml(place.text, 0, edit);
      expect(valueAt(read(added), ...edit.path)).toEqual(value);
      expect(spliceYaml(added, 0, { op: 'remove', path: edit.path })).toBe(place.text);
    }),
    RUNS,
  );
});

function manifestWith(values) {
  const spec = { flow: values, block: values, keys: Object.fromEntries(values.map((key) => [key, 'x'])) };
  let text = 'apiVersion: x.test/v1\nkind: X\nmetadata: {name: a}\nspec:\n  flow: [x]\n';
  for (const [key, value] of Object.entries(spec)) {
    text = spliceYaml(text, 0, { op: 'set', path: ['spec', key], value });
  }
  return { spec, text };
}

function readWithKubectl(input) {
  const output = execFileSync('kubectl', ['label', '--local', '-f', '-', 'a=b', '-o', 'json'], { input });
  return JSON.parse(output.toString());
}

test('kubectl and readers of YAML 1.1 and 1.2 read tricky strings as written', () => {
  const { spec, text } = manifestWith(TRICKY);
  expect(readWithKubectl(text).spec).toEqual(spec);
  expect(parse(text, { version: '1.1' }).spec).toEqual(spec);
  expect(parse(text, { version: '1.2' }).spec).toEqual(spec);
});

test('kustomize reads tricky strings as written', () => {
  // However these are written, kustomize cannot print them.
  const unprintable = ['\u007F', 'a\u0085b', '<<'];
  const { spec, text } = manifestWith(TRICKY.filter((value) => !unprintable.includes(value)));
  const folder = mkdtempSync(join(tmpdir(), 'proviso-splice-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'x.yaml'), text);
  writeFileSync(join(folder, 'kustomization.yaml'), 'resources: [x.yaml]\n');
  expect(readWithKubectl(execFileSync('kustomize', ['build', folder])).spec).toEqual(spec);
});

import { describe, expect, test } from 'vitest';
import { EditableValue } from '../../../src/edit/editable-value.ts';
import { spliceYaml } from '../../../src/edit/yaml/splice.ts';
import { parseYaml } from '../../../src/yaml/parse.ts';

const steps = (path) =>
  path ? path.split('.').map((step) => (/^\d+$/.test(step) ? Number(step) : step)) : [];
const set = (path, value) => ({ op: 'set', path: steps(path), value });
const insert = (path, value) => ({ op: 'insert', path: steps(path), value });
const remove = (path) => ({ op: 'remove', path: steps(path) });

function gives(rows) {
  test.each(rows)('%j', (before, edit, after) => {
    expect(spliceYaml(before, 0, edit)).toBe(after);
  });
}

describe('the file survives', () => {
  gives([
    [
      'images:\n\n   -   name: a\n\n       newTag: v1   # pinned\n',
      set('images.0.newTag', 'v2'),
      'images:\n\n   -   name: a\n\n       newTag: v2   # pinned\n',
    ],
    [
      '---\r\nspec:\r\n  paused: false\r\n',
      set('spec.replicas', 2),
      '---\r\nspec:\r\n  replicas: 2\r\n  paused: false\r\n',
    ],
    ['\uFEFF# 日本語のコメント\ntag: v1', set('tag', 'v2'), '\uFEFF# 日本語のコメント\ntag: v2'],
    ['\uFEFFa: 1\nb: 2', remove('a'), '\uFEFFb: 2'],
    ['\uFEFFa: 1', set('b', 2), '\uFEFFa: 1\nb: 2'],
    ['a: 0644\n', set('a', 0o400), 'a: 0400\n'],
    ['a: 0644\n', set('a', 420), 'a: 0644\n'],
    ['a: 1\n', remove('b.c'), 'a: 1\n'],
  ]);

  test.each(['|', '>', '|+', '>-'])('beside a %s block with trailing spaces, 50 times over', (header) => {
    const original = `note: ${header}\n  one  \n\n  two \n \ntag: v1\n`;
    let text = original;
    for (let round = 0; round < 50; round++) {
      text = spliceYaml(spliceYaml(text, 0, set('tag', 'v2')), 0, set('tag', 'v1'));
    }
    expect(text).toBe(original);
  });

  test('other documents are untouched, and empty ones count', () => {
    const first = '# one\na:   1 # two\n---\n---\n';
    expect(spliceYaml(`${first}a: 1\n`, 2, set('a', 2))).toBe(`${first}a: 2\n`);
    expect(spliceYaml(`${first}a: 1\n`, 1, set('b', 2))).toBe('# one\na:   1 # two\n---\nb: 2\n---\na: 1\n');
  });
});

describe('a string stays a string', () => {
  test.each('48213e7 20270102 1.10 0123 on no y N 1_000 0b11 12:30 2024-01-01 null ~ .inf << ='.split(' '))(
    '%s is quoted, even over a bare number',
    (value) => {
      expect(spliceYaml('tag: 7\n', 0, set('tag', value))).toBe(`tag: "${value}"\n`);
    },
  );

  gives([
    ["a: 'x'\n", set('a', "it's"), "a: 'it''s'\n"],
    ['a: "x"\n', set('a', 'z'), 'a: "z"\n'],
    ['a: "1"\n', set('a', 2), 'a: 2\n'],
    ["a: 'x'\nb: x\n", set('b', 'on'), "a: 'x'\nb: 'on'\n"],
    ['a: x\n', set('a', 'reg.test:5000/shop:1.2.3'), 'a: reg.test:5000/shop:1.2.3\n'],
    ['a: [x]\n', set('a.0', 'p,q'), 'a: ["p,q"]\n'],
    ['a: !!int 1\n', set('a', 'x'), 'a: x\n'],
    ['a: x # why\nb: 1\n', set('a', 'p\n\nq\n'), 'a: | # why\n  p\n\n  q\nb: 1\n'],
    ['a: x\n    # deep\n', set('a', 'p\nq'), 'a: "p\\nq"\n    # deep\n'],
    ['a: x', set('a', 'p\nq\n'), 'a: "p\\nq\\n"'],
    ['a: >-\n    one\n    two\nb: 1\n', set('a', 'three'), 'a: >-\n    three\nb: 1\n'],
    ['a: | # why\n  one\nb: 1\n', set('a', 2), 'a: 2 # why\nb: 1\n'],
  ]);
});

describe('adding follows the file, and removing restores it', () => {
  test.each([
    ['a:\n    b: 1\n', set('c', { d: { e: 1 } }), 'a:\n    b: 1\nc:\n    d:\n        e: 1\n'],
    ['a:\n- 1\n', set('b', [{ c: 1, d: [2] }]), 'a:\n- 1\nb:\n- c: 1\n  d:\n  - 2\n'],
    ['a:\n  b: 1\n  # c: 2\n\n# on z\n', set('d', 1), 'a:\n  b: 1\n  # c: 2\nd: 1\n\n# on z\n'],
    ['spec:\n  # on a\n  a: 1\n', set('spec.replicas', 2), 'spec:\n  replicas: 2\n  # on a\n  a: 1\n'],
    ['- name: a\n', set('0.replicas', 2), '- replicas: 2\n  name: a\n'],
    ['a: |+\n  x\n\n', set('b', 1), 'a: |+\n  x\n\nb: 1\n'],
    [
      'resources: {} # none\n',
      set('resources.limits', { cpu: '1' }),
      'resources: # none\n  limits:\n    cpu: "1"\n',
    ],
    ['a: []\nb: 1\n', insert('a.0', 'x'), 'a:\n  - x\nb: 1\n'],
    ['- {}\n', set('0.a', 1), '- a: 1\n'],
    ['-   a: 1\n', insert('1', { b: 1, c: 2 }), '-   a: 1\n-   b: 1\n    c: 2\n'],
    ['- "--a"\n# on b\n- "--b"\n', insert('1', '--c'), '- "--a"\n- "--c"\n# on b\n- "--b"\n'],
    ['a: { b: 1 }\n', set('a.c', { d: 'x' }), 'a: { b: 1, c: { d: x } }\n'],
    ['a: ["x","z"]\n', insert('a.0', 'w'), 'a: ["w","x","z"]\n'],
    ['a: [\n  x # one\n]\n', insert('a.1', 'z'), 'a: [\n  x, # one\n  z\n]\n'],
    ['a: [\n  x,\n]\n', insert('a.1', 'z'), 'a: [\n  x,\n  z,\n]\n'],
    ['{"a":1,"b":2}', set('c', { d: ['x'] }), '{"a":1,"b":2,"c":{"d":["x"]}}'],
    ['{\n\t"a": 1\n}\n', set('b', { c: 'x\ny' }), '{\n\t"a": 1,\n\t"b": {\n\t\t"c": "x\\ny"\n\t}\n}\n'],
    ['{\r\n  "a": {}\r\n}', set('a.b', 1), '{\r\n  "a": {\r\n    "b": 1\r\n  }\r\n}'],
    ['{\n  "a": 1\n}', set('replicas', 2), '{\n  "replicas": 2,\n  "a": 1\n}'],
  ])('%j', (before, edit, after) => {
    expect(spliceYaml(before, 0, edit)).toBe(after);
    expect(spliceYaml(after, 0, { op: 'remove', path: edit.path })).toBe(before);
  });

  gives([
    ['a:\nb: 1\n', set('a.c.d', 1), 'a:\n  c:\n    d: 1\nb: 1\n'],
    ['a: ~\n', insert('a.0', 1), 'a:\n  - 1\n'],
    ['', set('a.b', 1), 'a:\n  b: 1\n'],
    ['# values\n', set('a', 1), '# values\na: 1\n'],
    ['a: 1\n', set('b', { c: undefined, d: 1 }), 'a: 1\nb:\n  d: 1\n'],
    ['a: 1\n', set('__proto__.b', 1), 'a: 1\n__proto__:\n  b: 1\n'],
  ]);
});

describe("removing takes no one else's lines", () => {
  gives([
    ['# top\na: 1 # own\n# on b\nb: 2\n', remove('a'), '# top\n# on b\nb: 2\n'],
    ['a: 1\n\nb: 2\n\nc: 3\n', remove('b'), 'a: 1\n\nc: 3\n'],
    ['- a: 1\n  # on b\n  b: 2\n', remove('0.a'), '- # on b\n  b: 2\n'],
    ['a:\n  # note\n  - x\nb: 1\n', remove('a.0'), 'a: []\n  # note\nb: 1\n'],
    ['a: 1\n', remove('a'), '{}\n'],
    ['a: [x, z, w]\n', remove('a.1'), 'a: [x, w]\n'],
  ]);
});

describe('a map or list changes only where it differs', () => {
  gives([
    ['a:\n  b: 1 # one\n  c: 2\n', set('a', { d: 3, b: 2 }), 'a:\n  b: 2 # one\n  d: 3\n'],
    [
      '- name: a\n- name: b # two\n  v: 1\n',
      set('', [{ name: 'b', v: 2 }, { name: 'c' }]),
      '- name: b # two\n  v: 2\n- name: c\n',
    ],
    ['a: # why\n  b: 1\nc: 1\n', set('a', 'x'), 'a: x # why\nc: 1\n'],
    ['a:\n- 1\n', set('a', { b: 1 }), 'a:\n  b: 1\n'],
    ['a: [b: 1]\n', set('a.0.c', 2), 'a: [{b: 1, c: 2}]\n'],
  ]);
});

describe('only the named place changes, whatever it shares', () => {
  const merged = 'web: &w\n  replicas: 2\nworker:\n  <<: *w\n';
  gives([
    [merged, set('worker.replicas', 3), `${merged}  replicas: 3\n`],
    [merged, set('web.replicas', 3), 'web: &w\n  replicas: 3\nworker:\n  <<: *w\n  replicas: 2\n'],
    [merged, set('web.a', 1), 'web: &w\n  replicas: 2\n  a: 1\nworker:\n  replicas: 2\n'],
    [merged, remove('worker.replicas'), 'web: &w\n  replicas: 2\nworker: {}\n'],
    [merged, remove('web'), 'worker:\n  replicas: 2\n'],
    ['a: &x {b: 1}\nc: *x\n', set('c.b', 2), 'a: &x {b: 1}\nc:\n  <<: *x\n  b: 2\n'],
    ['a: &x [1]\nb: *x\n', insert('a.1', 2), 'a: &x [1, 2]\nb:\n  - 1\n'],
    ['a: &x v1\nb: *x\nc: *x\n', set('a', 'v2'), 'a: v2\nb: &x v1\nc: *x\n'],
    ['a: &x v1\nb: *x\n', set('b', 'v2'), 'a: &x v1\nb: v2\n'],
    ['a: &x v1\n', set('a', 'v2'), 'a: &x v2\n'],
    ['- &x\n  a: 1\n- *x\n- *x\n', remove('0'), '- &x\n  a: 1\n- *x\n'],
  ]);
});

describe('there is no splice', () => {
  gives([
    ['a: 1\n', set('a.b', 1), undefined],
    ['a: [1]\n', insert('a.2', 1), undefined],
    ['a: {b: 1}\n', insert('a.0', 1), undefined],
    ['a: [\n', set('a', 1), undefined],
    ['a: 1\n', remove(''), undefined],
  ]);

  test('in a document that does not exist', () => {
    expect(spliceYaml('a: 1\n', 1, set('a', 2))).toBeUndefined();
  });
});

test('a repeated key is set where it counts, and removed everywhere', () => {
  expect(spliceYaml('a: 1\nb: 1\na: 2\n', 0, set('a', 3))).toBe('a: 1\nb: 1\na: 3\n');
  expect(spliceYaml('a: 1\nb: 1\na: 2\n', 0, remove('a'))).toBe('b: 1\n');
});

describe('YAML inside a string', () => {
  const inString = (text, path, edit) => {
    const [root] = EditableValue.allIn({ path: 'file', text, documents: parseYaml(text, 'file') });
    const candidate: any = root
      .at(...path)
      .embedded()[0]
      ?.edit(edit);
    return candidate?.files.get('file');
  };
  const patch = (inner) =>
    `patches:\n- patch: |- # why\n      kind: A  \n   \n      spec:\n${inner}\n  target: {}\n`;
  const path = ['patches', 0, 'patch'];

  test.each(['\n', '\r\n'])('changes only the inner bytes, with %j', (eol) => {
    const file = (inner) => patch(inner).replaceAll('\n', eol);
    const before = file('        a: 1 # one');
    expect(inString(before, path, set('spec.a', 2))).toBe(file('        a: 2 # one'));
    expect(inString(before, path, set('spec.b', 2))).toBe(file('        a: 1 # one\n        b: 2'));
  });

  test('keeps quotes', () => {
    expect(inString('p: \'[{"value": 1}]\'\n', ['p'], set('0.value', 2))).toBe('p: \'[{"value": 2}]\'\n');
    expect(inString('p: "a: 1\\nb: 1"\n', ['p'], set('b', 2))).toBe('p: "a: 1\\nb: 2"\n');
  });

  test('needs a string', () => {
    expect(inString('p: {a: 1}\n', ['p'], set('a', 2))).toBeUndefined();
  });
});

import { expect, test } from 'vitest';
import { renderMarkdown } from '../../lab/github/web/markdown.ts';
import { factRows } from '../../src/card/fact-rows.ts';
import { cardAsMarkdown } from '../../src/card/markdown.ts';
import { cardAsText } from '../../src/card/text.ts';
import { secretValuesOf } from '../../src/redact/redact.ts';
import { claim, judged } from '../support/in-memory.ts';
import { object, workload } from '../support/manifests.ts';

const many = (length, make) => Array.from({ length }, (_, index) => make(index));
const map = (name, data) => object('ConfigMap', name, { data });
const everything = (report) =>
  JSON.stringify(report) + cardAsMarkdown(report) + cardAsText(report, { diff: true });

test('9,000 paths, a 200 KB diff and 600 deletions fit, and no deletion is left out', () => {
  const maps = (value) => many(700, (index) => map(`map-${index}`, { a: value.repeat(60) }));
  const doomed = [
    ...many(500, (index) => map(`old-${index}`, {})),
    ...many(100, (index) => claim(`data-${index}`)),
  ];
  const files = many(9000, (index) => `shop/${index}.yaml`);
  const card = cardAsMarkdown(
    judged([...maps('old'), ...doomed], maps('```'), { findings: { files } }).report,
  );
  expect(Buffer.byteLength(card)).toBeLessThan(60_000);
  expect(card.split('\n')[0]).toMatch(/NEEDS APPROVAL.*L4.*Cannot be undone.*100 PersistentVolumeClaims/);
  expect(card.split('\n')[0].length).toBeLessThan(400);
  const words = new Set(card.split(/[^\w-]/));
  expect(doomed.filter(({ metadata }) => !words.has(metadata.name))).toEqual([]);
  expect(renderMarkdown(card)).toMatch(/and \d+ more\n<\/code><\/pre>\n<\/details>/);
  expect(cardAsMarkdown(judged([], [], { findings: { files } }).report)).toContain('and 8992 more');
});

test('text from a manifest or a server stays inert', () => {
  const reportWith = (text) => {
    const before = [workload('web'), claim(`a${text}`), map('a', {})];
    const after = [workload('web', { image: text }), map('a', { [`k${text}`]: text })];
    return judged(before, after, { seen: { dryRun: 'rejected', note: text, warnings: [text] } }).report;
  };
  const markup = (text) =>
    renderMarkdown(cardAsMarkdown(reportWith(text)))
      .replace(/<code[^>]*>[^]*?<\/code>/g, '')
      .match(/<[^>]*>|[@#]/g);
  for (const text of [
    '` @acme/team fixes #1 ![x](https://example.com/x.png) <!--',
    '```\n</details>\n/proviso approve | a \\| **b**',
    '\u001b[2J\u009b1A\r\u202e<img src=x>',
    `${'a'.repeat(23)}\\|@acme/${'b'.repeat(30)}`,
  ]) {
    expect(markup(text)).toEqual(markup('harmless'));
    expect(cardAsText(reportWith(text), { diff: true })).not.toMatch(
      /[^\P{Cc}\n]|\p{Bidi_Control}|^\/proviso/mu,
    );
  }
});

test('no word in the table is too wide for a phone, and the diff keeps it whole', () => {
  const image = `registry.example.com/platform/checkout/api@sha256:${'ab'.repeat(32)}`;
  const card = cardAsMarkdown(judged(workload('web'), workload('web', { image })).report);
  const words = card.match(/^\|.*/gm)!.flatMap((row) => row.replaceAll('`', '').split(/[ \u200B-]|<br>/));
  expect(words.filter(({ length }) => length > 26)).toEqual([]);
  expect(card).toContain(image);
});

const CANARY = 'canary"7c1d/9e4f';

test('a secret is hidden as a server quotes it, in a URL and in a key', () => {
  const secrets = secretValuesOf([object('Secret', 'db', { stringData: { dsn: CANARY } })]);
  const seen = { dryRun: 'rejected', note: `Invalid value: ${JSON.stringify(CANARY)}`, warnings: [CANARY] };
  const after = map('a', { url: `https://db.test/?k=${encodeURIComponent(CANARY)}`, [CANARY]: 'x' });
  expect(everything(judged(map('a', {}), after, { secrets, seen }).report)).not.toContain('7c1d');
});

test.each(['db:\n  password: %\n', '{\n  "apiKey": "%",\n}', 'a=1\nDB_TOKEN = %\n'])(
  'a credential in a configuration file is hidden: %j',
  (text) => {
    const [old, next] = ['7c1d-old', '7c1d-new'].map((value) => map('a', { file: text.replace('%', value) }));
    for (const before of [old, []]) expect(everything(judged(before, next).report)).not.toContain('7c1d');
  },
);

const leadOf = (report) => cardAsText(report).split('\n')[1];

test('the lead says what changes in a ConfigMap, and what data goes', () => {
  expect(leadOf(judged(map('a', { mode: 'slow' }), map('a', { mode: 'fast' })).report)).toBe(
    'Key mode slow → fast. No pods are replaced, added or removed.',
  );
  expect(leadOf(judged(claim('db'), []).report)).toMatch(
    /^Cannot be undone: data is lost. Deletes PersistentVolumeClaim shop\/db\.(?! No pods)/,
  );
});

test('among 200 changes that are alike, the odd one comes first', () => {
  const fleet = (image, odd) =>
    many(200, (index) => workload(`w${index}`, { image, replicas: index === 77 ? odd : 2 }));
  const { report } = judged(fleet('a:1', 2), fleet('a:2', 40));
  expect(leadOf(report)).toMatch(/^Image a:1 → a:2. Replaces 400 pods and adds 38 pods across 200 workloads/);
  expect(factRows(report.facts).find(({ label }) => label === 'Workloads')?.lines).toEqual([
    '`shop/w77`: replicas 2 → 40; image `a:1` → `a:2`',
    '199 Deployments (`shop/w0`, `shop/w1` and 197 more): 2 replicas; image `a:1` → `a:2`',
  ]);
});

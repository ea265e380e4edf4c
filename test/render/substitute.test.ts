import { spawnSync } from 'node:child_process';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { substitute } from '../../src/render/flux/substitute.ts';

const VALUES = { v: 'eu-west/a.b.Tar', up: 'ÉCOLE', empty: '', two: '2', money: '$&${v}' };
const ours = (text, whenUndefined = (_name) => '') => substitute(text, (name) => VALUES[name], whenUndefined);

function byFlux(text) {
  const env = { PATH: process.env.PATH, ...VALUES };
  const { status, stdout, error } = spawnSync('flux', ['envsubst'], {
    input: `${text}\n`,
    env,
    encoding: 'utf8',
  });
  if (error) throw error;
  return status === 0 ? stdout.slice(0, -1) : undefined;
}

const FORMS = String.raw`
  @{v} @{none} @{money} $v $ $$ $$v $@{v} $$@{v} $$$@{v} a\/b\\ } @{#v} @{#up}
  @{v:=d} @{none:=d} @{empty:-d} @{empty=d} @{none:+d} @{none:?d} @{none:=} @{none:=$$a}
  @{none:=a@{empty:-@{two}}b} @{v:3} @{v:3:4} @{v:99} @{v:3:99} @{v:x} @{v:@{two}:@{two}} @{up:2}
  @{v/./-} @{v//./-} @{v//./} @{v/\//_} @{v/eu/@{money}} @{v/#eu/us} @{v/%Tar/gz} @{v/#eu/} @{v/*/x}
  @{v#*.} @{v##*.} @{v%.*} @{v%%.*} @{v#*} @{v#e?} @{v##*[a-b]} @{v#[^a]} @{v#[} @{v%[r]} @{v##*/}
  @{v^} @{v^^} @{up,} @{up,,} @{v^,}`
  .replaceAll('@', '$')
  .trim()
  .split(/\s+/);

test('every form gives what Flux gives', () => {
  expect(FORMS.map((form) => [form, ours(form)])).toEqual(
    byFlux(FORMS.join('\n'))!
      .split('\n')
      .map((result, index) => [FORMS[index], result]),
  );
});

test('so does any mix of forms and text', async () => {
  const line = fc.array(fc.constantFrom(...FORMS, ' ', 'é', '"', ':'), { maxLength: 8 });
  await fc.assert(
    fc.property(fc.array(line, { minLength: 100, maxLength: 100 }), (lines) => {
      const text = lines.map((parts) => parts.join(' ')).join('\n');
      expect(ours(text)).toBe(byFlux(text));
    }),
    { seed: 1, numRuns: 5 },
  );
});

test.each([
  '${',
  '${}',
  '${v',
  '${v-d}',
  '${v.hunter2}',
  '${v:}',
  '${v#}',
  '${v/a}',
  '${v:=hunter2',
  '${v#a${v}}',
])('%s is refused, as by Flux, without quoting it', (text) => {
  expect(byFlux(text)).toBeUndefined();
  expect(() => ours(text)).toThrow(
    expect.objectContaining({ code: 'bad-yaml', message: expect.not.stringContaining('hunter2') }),
  );
});

test('only a variable with no value and no default is asked for', () => {
  expect(ours('${a} ${b:=d} ${empty} ${c^^}', (name) => `<${name}>`)).toBe('<a> d  <C>');
});

test('large input is fast, and input that would explode is refused', () => {
  expect(ours('$$ ${two}'.repeat(300_000))).toHaveLength(900_000);
  expect(substitute(`\${v##${'*a'.repeat(30)}b}`, () => 'a'.repeat(10_000), String)).toHaveLength(10_000);
  expect(() => ours('${a:='.repeat(100_000))).toThrow('nested');
  expect(() => ours(`${'${v//./'.repeat(40)}x${'}'.repeat(40)}`)).toThrow('expand to over');
});

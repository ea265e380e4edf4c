import { expect, test } from 'vitest';
import { hclReader } from '../../src/flows/terraform/parser.ts';
import { literalOf } from '../../src/edit/hcl/syntax.ts';

const numbers = (start) => Array.from({ length: 30_000 }, (_, index) => start + index);

test('other work goes on while long files are parsed side by side, and each is read whole', async () => {
  const reader = await hclReader();
  const events: string[] = [];
  const parsing = [0, 1].map(async (start) => {
    const list = await reader.expression(`[${numbers(start).join()}]`);
    events.push('parsed');
    return literalOf(list);
  });
  setImmediate(() => setImmediate(() => events.push('other work')));
  expect(await Promise.all(parsing)).toEqual([numbers(0), numbers(1)]);
  expect(events).toEqual(['other work', 'parsed', 'parsed']);
});

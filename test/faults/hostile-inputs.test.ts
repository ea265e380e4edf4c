import { expect, test } from 'vitest';
import { hostileInputs } from '../../bench/faults/hostile-inputs.ts';

test('hostile inputs are refused within the caps on memory, while previews are answered', async () => {
  const { violations, figures } = await hostileInputs({
    renderSeconds: 6,
    judgesTime: false,
  });
  expect(violations).toEqual([]);
  expect(Object.keys(figures).filter((name) => /, (?:in|by|as) /.test(name))).toHaveLength(16);
});

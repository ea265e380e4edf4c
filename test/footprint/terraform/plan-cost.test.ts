import { expect, test } from 'vitest';
import { created, deleted, planOf, updated } from '../../support/plan-json.ts';

const prices = [
  { type: 'aws_instance', when: { instance_type: 'small' }, monthly: 15 },
  { type: 'aws_instance', when: { instance_type: 'large' }, monthly: 60 },
  { type: 'aws_instance', per: 'root_block_device.volume_size', monthly: 0.1 },
  { type: 'aws_iam_*', monthly: 0 },
];
const machine = (instance_type, volume_size = 10) => ({
  instance_type,
  root_block_device: [{ volume_size }],
});
const resize = updated('aws_instance.a', machine('small'), machine('large', 30));
const costOf = (changes, infracost?: unknown) => planOf(changes, { settings: { prices }, infracost }).cost;
const priced = (name, monthlyCost, component = {}) => ({
  name,
  monthlyCost,
  costComponents: [{ monthlyCost, ...component }],
});
const report = (past, now, rest = {}) => ({
  currency: 'USD',
  projects: [{ pastBreakdown: { resources: past }, breakdown: { resources: now } }],
  ...rest,
});

test('configured prices give the difference', () => {
  expect(costOf([resize, created('aws_iam_role.a')])).toEqual({ monthlyDelta: 47, unpriced: [] });
  expect(costOf(deleted('aws_instance.a', machine('small'))).monthlyDelta).toBe(-16);
});

test('what has no price is named, never counted as 0', () => {
  expect(
    costOf([
      created('aws_instance.a', machine('huge')),
      created('aws_instance.b', {}, { after_unknown: { instance_type: true } }),
      created('aws_sqs_queue.q[0]'),
      created('aws_sqs_queue.q[1]'),
    ]),
  ).toEqual({
    monthlyDelta: null,
    unpriced: [
      '`aws_instance.a`: no configured price matches it',
      '`aws_instance.b`: `instance_type` is known only after apply',
      '2 of `aws_sqs_queue.q`: no price is known',
    ],
  });
});

test('tags cost nothing, and a deletion is no unpriced addition', () => {
  expect(costOf(updated('aws_lb.a', {}, { tags: { a: 'b' } }))).toEqual({ monthlyDelta: 0, unpriced: [] });
  expect(costOf(deleted('aws_lb.a'))).toEqual({ monthlyDelta: null, unpriced: [] });
});

test('Infracost comes first, and the configuration prices what it does not', () => {
  const infracost = report(
    [priced('aws_instance.a', '10.5'), priced('aws_lb.old', '16')],
    [priced('aws_instance.a', '110.5'), priced('aws_lb.untouched', '999')],
    { summary: { noPriceResourceCounts: { aws_subnet: 1 } } },
  );
  const others = [
    deleted('aws_lb.old'),
    created('aws_subnet.a'),
    created('aws_instance.b', machine('small')),
  ];
  expect(costOf([resize, ...others], infracost)).toEqual({ monthlyDelta: 100, unpriced: [] });
  expect(costOf(resize, { diffTotalMonthlyCost: '12.345' }).monthlyDelta).toBe(12.35);
});

test.each([
  [report([], [priced('aws_lb.a', null)]), 'depends on usage'],
  [report([], [priced('aws_lb.a', '0', { priceNotFound: true })]), 'found no price'],
  [report([], [priced('aws_lb.a', '20')]), 'no earlier cost'],
  [report([priced('aws_lb.a', '1')], [priced('aws_lb.a', '2')], { currency: 'EUR' }), 'not in USD'],
  ['Error: no API key', 'cannot be read'],
])("Infracost's %j prices nothing: %s", (infracost, why) => {
  expect(costOf(updated('aws_lb.a', { capacity: 1 }, { capacity: 2 }), infracost)).toEqual({
    monthlyDelta: null,
    unpriced: [expect.stringContaining(why)],
  });
});

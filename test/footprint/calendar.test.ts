import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { calendarAt } from '../../src/footprint/timing.ts';
import { DAYS } from '../../src/model/calendar.ts';
import { parseConfig } from '../../src/model/config.ts';
import { judged } from '../support/in-memory.ts';
import { object, workload } from '../support/manifests.ts';

const stateAt = (calendar, at, environments = ['prod']) =>
  calendarAt(parseConfig(`calendar: ${calendar}`).calendar, environments, new Date(at));
const window = (zone, entry) => `{timeZone: ${zone}, windows: [{${entry}}]}`;
const OFFICE = 'from: 9:00, to: 17:00';
const NIGHT = window('UTC', 'days: [Friday], from: 22:00, to: 02:00');

test.each([
  [window('Europe/Berlin', OFFICE), '2027-03-27T16:00Z', false, '2027-03-28T07:00'],
  [window('Europe/Berlin', OFFICE), '2027-10-30T15:00Z', false, '2027-10-31T08:00'],
  [window('Australia/Sydney', OFFICE), '2027-04-03T06:00Z', false, '2027-04-03T23:00'],
  [window('Australia/Sydney', OFFICE), '2027-10-02T07:00Z', false, '2027-10-02T22:00'],
  [
    window('Europe/Berlin', 'days: [sun], from: 02:00, to: 03:00'),
    '2027-03-22T00:00Z',
    false,
    '2027-04-04T00:00',
  ],
  [window('Europe/Berlin', 'from: 02:30, to: 04:00'), '2027-10-31T00:45Z', true, '2027-10-31T01:00'],
  [NIGHT, '2027-01-02T01:59Z', true, '2027-01-02T02:00'],
  [NIGHT, '2027-01-01T01:00Z', false, '2027-01-01T22:00'],
])('%s at %s', (calendar, at, inWindow, until) => {
  expect(stateAt(calendar, at)).toMatchObject({ inWindow, until: `${until}:00.000Z` });
});

test.each([
  ['from: 2027-12-24 18:00, to: 2027-12-24', '2027-12-25T05:00:00.000Z'],
  ['from: 2027-12-01, to: 2028-03-31 12:00', '2028-03-31T16:00:00.000Z'],
  ['from: 2027-12-01, to: 9999-12-31', null],
])('a freeze %s', (span, until) => {
  const calendar = `{timeZone: America/New_York, freezes: [{name: Rest, ${span}, environments: [prod]}]}`;
  expect(stateAt(calendar, '2027-12-24T23:00Z')).toMatchObject({ freezes: ['Rest'], until, opensAt: until });
  expect(stateAt(calendar, '2027-12-24T23:00Z', ['staging']).freezes).toEqual([]);
});

test('the remedy names a time at which the change passes, which is later for one that disturbs pods', () => {
  const calendar = {
    freezes: [{ name: 'Stocktake', from: '2027-01-04', to: '2027-01-29' }],
    windows: [{ days: ['mon'], from: '08:00', to: '17:00' }],
    peaks: [{ from: '07:00', to: '10:00' }],
  };
  const remedies = (before, after, at?) =>
    judged(before, after, { config: { calendar }, at }).verdict.reasons.map(
      ({ remedy }) => remedy.split(',')[0],
    );
  const [web, grown, rolled] = [{}, { replicas: 3 }, { image: 'v2' }].map((one) => workload('web', one));
  expect(remedies(web, grown)).toEqual(['Try again at 2027-02-01 08:00 UTC']);
  expect(remedies(web, grown, '2027-02-01T08:00:00Z')).toEqual([]);
  expect(remedies(web, rolled)).toEqual(['Try again at 2027-02-01 10:00 UTC']);
  expect(remedies(web, rolled, '2027-02-01T10:00:00Z')).toEqual([]);
  const [old, next] = ['a-2222222222', 'a-4444444444'].map((name) => object('ConfigMap', name));
  expect(remedies(old, next, '2027-02-01T08:00:00Z')).toEqual([]);
});

// Each zone's offset in minutes before and after one change of its clocks, so that the scan needs no time zone data.
const CHANGES: [string, string, number, number][] = [
  ['Europe/Berlin', '2027-03-28T01:00Z', 60, 120],
  ['Europe/Berlin', '2027-10-31T01:00Z', 120, 60],
  ['America/New_York', '2027-11-07T06:00Z', -240, -300],
  ['Australia/Sydney', '2027-04-03T16:00Z', 660, 600],
  ['Australia/Lord_Howe', '2027-10-02T15:30Z', 630, 660],
];

test('the calendar agrees with a scan of every minute around a change of the clocks', async () => {
  const minute = fc.oneof(fc.integer({ min: 60, max: 200 }), fc.nat(1439));
  const weekly = fc.record({ days: fc.subarray([...DAYS], { minLength: 1 }), from: minute, to: minute });
  const clock = (minutes) => new Date(minutes * 60_000).toISOString().slice(11, 16);
  const entry = ({ days, from, to }) => ({ name: 'it', days, from: clock(from), to: clock(to) });
  const near = fc.oneof(fc.integer({ min: -90, max: 90 }), fc.integer({ min: -3000, max: 1500 }));
  await fc.assert(
    fc.property(
      fc.constantFrom(...CHANGES),
      weekly,
      weekly,
      near,
      fc.nat(2000),
      ([timeZone, when, old, next], open, peak, shift, length) => {
        const change = Date.parse(when) / 60_000;
        const start = change + shift;
        const frozen = [change + old - length, change + old + (length % 97) - 30].toSorted((a, b) => a - b);
        const scan = (at) => {
          const wall = at + (at < change ? old : next);
          const holds = ({ days, from, to }) => {
            const isOn = (daysAgo) => days.includes(DAYS[(Math.floor(wall / 1440) + 3 - daysAgo) % 7]);
            const time = wall % 1440;
            if (from < to) return isOn(0) && from <= time && time < to;
            return (isOn(0) && time >= from) || (isOn(1) && time < to);
          };
          return (
            Number(frozen[0] <= wall && wall < frozen[1]) + 2 * Number(!holds(open)) + 4 * Number(holds(peak))
          );
        };
        const first = (passes) => {
          for (let at = start; at < start + 16 * 1440; at++)
            if (passes(scan(at))) return at === start ? null : new Date(at * 60_000).toISOString();
          return null;
        };
        const [from, to] = frozen.map((wall) => new Date(wall * 60_000).toISOString().slice(0, 16));
        const calendar = {
          timeZone,
          windows: [entry(open)],
          peaks: [entry(peak)],
          freezes: [{ name: 'it', from, to }],
        };
        const now = scan(start);
        expect(stateAt(JSON.stringify(calendar), start * 60_000 + 59_000)).toEqual({
          freezes: now & 1 ? ['it'] : [],
          inWindow: !(now & 2),
          peaks: now & 4 ? ['it'] : [],
          until: first((state) => state !== now),
          opensAt: first((state) => !(state & 3)),
          calmAt: first((state) => state === 0),
        });
      },
    ),
    { seed: 4, numRuns: 120 },
  );
});

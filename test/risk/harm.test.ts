import { expect, test } from 'vitest';
import { parseConfig } from '../../src/model/config.ts';
import { saySame } from '../../src/risk/freshness.ts';
import { autoscaler, judged } from '../support/in-memory.ts';
import { object, workload } from '../support/manifests.ts';
import { hoursAgo, judgedLive } from '../support/running.ts';

const [up, down] = ['u', 'd'].map((letter) => (amount) => letter.repeat(amount));
/** `v1` ran for two days, and `v2` has run for an hour. */
const released = (pods, oldPods = '') => [
  ['v1', 49, oldPods],
  ['v2', 1, pods],
];
const policy = (settings) => ({ config: { policy: settings } });
const outcome = ({ verdict, rules }) => [verdict.decision, ...rules].join(' ');
const calendar = (entries) => ({ config: { calendar: entries } });
const FREEZE = calendar({ freezes: [{ name: 'Stocktake', from: '2027-01-04', to: '2027-01-05' }] });
const PEAK = calendar({ peaks: [{ from: '11:00', to: '13:00' }] });
const STORE = {
  workload: {
    container: { ports: [{ containerPort: 5432 }], volumeMounts: [{ name: 'd', mountPath: '/data' }] },
    pod: { volumes: [{ name: 'd', persistentVolumeClaim: { claimName: 'd' } }] },
  },
};
const [ASKS, REFUSED] = ['needs-approval max-affected-pods', 'refuse max-affected-pods'];

test.each<any>([
  ['a bad release on 20 replicas', ASKS, released(up(20)), 20, 'v1'],
  ['one pod in a crash loop', 'allow', released('d'), 1, 'v1'],
  ['20 pods in a crash loop', 'allow', released(down(20)), 20, 'v1'],
  ['a stuck rollout', 'allow', released(down(10), up(15)), 20, 'v1'],
  ['a stuck rollout of one replica', 'allow', released('d', 'u'), 1, 'v1'],
  ['6 serving pods among those that are down', ASKS, released(up(6) + down(14)), 20, 'v1'],
  ['pods of unknown health', ASKS, released('?'.repeat(20)), 20, 'v1'],
  ['one pod of unknown health', 'refuse singleton', released('?'), 1, 'v1'],
  ['one serving pod', 'refuse singleton', released('u'), 1, 'v1'],
  ['a new image for one pod that is down', 'allow', released('d'), 1, 'v3'],
  ['a new image while the old pod still serves', 'refuse singleton', released('d', 'u'), 1, 'v3'],
  ['a new image for 20 pods that are down', REFUSED, released(down(20)), 20, 'v3'],
  ['a data store of one pod that is down', 'refuse singleton', released('d'), 1, 'v1', STORE],
  ['a data store of 20 pods that are down', ASKS, released(down(20)), 20, 'v1', STORE],
  ['going back in a freeze', 'needs-approval change-window', released('uu'), 2, 'v1', FREEZE],
  ['going back at a peak', 'needs-approval change-window', released('uu'), 2, 'v1', PEAK],
  ['going back at a peak from pods that are down', 'allow', released('dd'), 2, 'v1', PEAK],
  ['a freeze beside another refusal', 'refuse singleton change-window', released('u'), 1, 'v1', FREEZE],
  ['going back to fewer replicas', REFUSED, released(down(20)), 20, 'v1', { replicas: 19 }],
  ['going back to one replica', 'refuse singleton', released('ddd'), 3, 'v1', { replicas: 1 }],
  ['added pods beside those that are down', ASKS, released('dd'), 2, 'v1', { replicas: 8 }],
  ['`rollbacks: refuse`', REFUSED, released(down(20)), 20, 'v1', policy({ rollbacks: 'refuse' })],
  [
    'what ended 8 days ago',
    REFUSED,
    [
      ['v1', 300],
      ['v2', 192, up(20)],
    ],
    20,
    'v1',
  ],
  [
    'what has served through 8 stuck days',
    'allow',
    [
      ['v1', 300, up(15)],
      ['v2', 192, down(10)],
    ],
    20,
    'v1',
  ],
  [
    'what never came up',
    REFUSED,
    [
      ['v1', 9, up(15)],
      ['v2', 2],
      ['v3', 1, down(10)],
    ],
    20,
    'v2',
  ],
])('%s: %s', (_name, expected, history, replicas, to, options = {}) => {
  expect(outcome(judgedLive(history, replicas, to, options))).toBe(expected);
});

test('the facts keep the whole number of pods, and say what returns', () => {
  const { facts } = judgedLive(released(down(10), up(15)), 20, 'v1');
  expect(facts).toMatchObject({ affectedPods: 10, goesBack: true });
  expect(facts.workloads[0]).toMatchObject({
    returnsTo: { ranFrom: hoursAgo(49), ranUntil: hoursAgo(1), isServing: true },
    health: { ready: 15, pods: 25, restarts: 70, reasons: ['CrashLoopBackOff'], affectedDown: 10 },
  });
});

test("a team's refusal is not turned into a question", () => {
  const rules = [{ name: 'ours', when: 'facts.goesBack' }];
  const { reasons } = judgedLive(released(up(20)), 20, 'v1', policy({ rules })).verdict;
  expect(reasons.map(({ effect }) => effect)).toEqual(['refuse', 'refuse']);
});

test('health makes two readings differ only where a rule may turn on it', () => {
  const same = (one, other, to) =>
    saySame(
      judgedLive(released(one), one.length, to).facts,
      judgedLive(released(other), one.length, to).facts,
    );
  const flapping = (pods) => {
    const { facts } = judgedLive(released('uuu'), 3, 'v3');
    return {
      ...facts,
      workloads: [
        { ...facts.workloads[0], health: judgedLive(released(pods), 3, 'v3').facts.workloads[0].health },
      ],
    };
  };
  expect(saySame(flapping('uuu'), flapping('uud'))).toBe(true);
  expect([same('d', 'u', 'v3'), same(down(20), up(20), 'v1')]).toEqual([false, false]);
});

test.each<any>([
  ['a fix for a failed release', 'allow', 'uudd', 'v3'],
  ['another release after one that works', 'refuse pace', 'uuuu', 'v3'],
  ['another release while pods are starting', 'refuse pace', 'uuss', 'v3'],
  ['more pods for a failed release', 'refuse pace', 'uudd', 'v2', 6],
  ['more pods along with a fix', 'refuse pace', 'uudd', 'v3', 5],
])('an hour of 4 pods so far, then %s: %s', (_name, expected, pods, to, replicas?) => {
  const { facts } = judgedLive([['v1', 49, 'uuuu']], 4, 'v2');
  const context = { recent: [{ number: 7, mergedAt: new Date(), facts }] };
  expect(outcome(judgedLive(released(pods), 4, to, { replicas, context, ranInGit: false }))).toBe(expected);
});

const web = (replicas, more = {}) => workload('web', { replicas, ...more });

test.each<any>([
  ['25%', 20, 25, undefined],
  ['25%', 20, 26, ['it affects 6 pods; the limit is 5, for 25% of 20', 'at most 25 replicas']],
  ['25%', 100, 75, undefined],
  ['25%', 10, 13, ['the limit is 2, for 25% of 10', 'at most 12 replicas']],
  ['25%', 2, 3, undefined],
  ['0%', 2, 3, ['the limit is 0', 'No smaller version']],
  ['25%', 0, 6, ['the limit is 5 where there is no size to take 25% of', 'at most 5 replicas']],
])('a limit of %s, from %i to %i replicas', (maxAffectedPods, from, to, said) => {
  const { reasons } = judged(web(from), web(to), policy({ maxAffectedPods })).verdict;
  expect(reasons.map(({ message, remedy }) => `${message} ${remedy}`).join()).toMatch(
    new RegExp(said?.join('.*') ?? '^$'),
  );
});

test.each(['25', '2.5%', '-5%', '25 %', 2.5])('%j is no limit', (maxAffectedPods) => {
  expect(() => parseConfig(JSON.stringify({ policy: { maxAffectedPods } }))).toThrow(/maxAffectedPods/);
});

test.each<any>([
  ['`Recreate`', { spec: { strategy: { type: 'Recreate' } } }, []],
  ['data store', STORE.workload, []],
  [
    'allows no second pod',
    STORE.workload,
    [object('PersistentVolumeClaim', 'd', { spec: { accessModes: ['ReadWriteOnce'] } })],
  ],
  ['holds it at its size', {}, [autoscaler('web', 1, 1)]],
])('no second replica is suggested, and the remedy says why: %s', (why, more, beside) => {
  const [before, after] = ['v1', 'v2'].map((image) => [web(1, { ...more, image }), ...beside]);
  const [{ remedy }] = judged(before, after).verdict.reasons;
  expect(remedy).toContain(why);
  expect(remedy).not.toMatch(/2 replicas|more than one/);
});

test('an agent is told about `escalate`, and the readers of a pull request about the command', () => {
  const remedy = (context) => judged(web(9), web(9, { image: 'v2' }), { context }).verdict.reasons[0].remedy;
  expect(remedy({})).toContain('`escalate: true`');
  expect(remedy({ isUnderReview: true })).toMatch(
    /: have an approver comment `\/proviso override CODE REASON`\.$/,
  );
});

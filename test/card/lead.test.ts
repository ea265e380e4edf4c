import { expect, test } from 'vitest';
import { cardAsText } from '../../src/card/text.ts';
import { claim, judged, service, withMetadata } from '../support/in-memory.ts';
import { object, workload } from '../support/manifests.ts';

const cardOf = (before, after, options?) => cardAsText(judged(before, after, options).report);
const leadOf = (before, after, options?) => cardOf(before, after, options).split('\n')[1];
const web = (options?) => workload('web', options);
const namespace = (name) => object('Namespace', name, {}, null);

/** A release whose one new pod never became ready, taken back. */
function stuckRollback(replicas) {
  const [good, bad] = [web({ replicas }), web({ replicas, image: 'bad' })];
  const pods = (length, isReady) => Array.from({ length }, (_, index) => ({ name: `p${index}`, isReady }));
  const revisions = [
    { number: 2, template: bad.spec.template, pods: pods(1, false) },
    { number: 1, template: good.spec.template, pods: pods(replicas, true) },
  ];
  const live = {
    ...withMetadata(bad, { uid: 'a' }),
    status: { replicas: replicas + 1, updatedReplicas: 1, availableReplicas: replicas },
  };
  return judged(bad, good, { live, seen: { revisions } });
}

test('taking a stuck release back does not read as shrinking', () => {
  expect(cardAsText(stuckRollback(2).report)).toContain(
    'which is still serving. Removes 1 pod that an unfinished rollout added; at least 2 stay available.',
  );
  expect(stuckRollback(1).verdict.reasons).toMatchObject([
    {
      message: expect.stringContaining(
        'has 1 replica, and this removes the pod that its unfinished rollout added',
      ),
      remedy: 'Scale `shop/web` to 2 replicas, first or in the same intent.',
    },
  ]);
});

test('a deleted Namespace names its claims first, its hosts, and what was not counted', () => {
  const paths = [{ path: '/', backend: { service: { name: 'web' } } }];
  const rules = [{ host: 'shop.example.com', http: { paths } }];
  const contents = [web(), service('web'), claim('db'), object('Ingress', 'front', { spec: { rules } })];
  const card = cardOf(namespace('shop'), [], { seen: { contents } });
  expect(card.split('\n')[1]).toContain(
    '(with 1 PersistentVolumeClaim, 1 Deployment, 1 Ingress and 1 Service, plus uncounted contents such as Secrets and custom resources)',
  );
  expect(card).toMatch(/Dependents +Ingress front \(shop.example.com\)/);
  expect(cardOf(['a', 'b', 'c'].map(namespace), [])).toMatch(/Destroys +3 Namespaces \(with uncounted/);
});

test('the lead of several objects says what they are', () => {
  const map = (name, data = {}) => object('ConfigMap', name, { data });
  expect(leadOf(map('a'), [map('a', { x: 'y' }), map('b'), map('c')])).toMatch(
    /^Creates 2 ConfigMaps, and updates 1 ConfigMap\./,
  );
});

test.each<any>([
  ['Sets label team to pay', withMetadata(web(), { labels: { team: 'pay' } })],
  ['Sets annotation a.io/b to c', withMetadata(web(), { annotations: { 'a.io/b': 'c' } })],
  ['Sets variable MODE of app to fast', web({ container: { env: [{ name: 'MODE', value: 'fast' }] } })],
  ['Sets cpu limit of app to 1', web({ container: { resources: { limits: { cpu: 1 } } } })],
  ['Sets metadata.labels to {"a":"}}}', withMetadata(web(), { labels: { a: '}'.repeat(400) } })],
])('the first entry of a map or list is said in words: %s', (words, after) => {
  expect(cardOf(web(), after)).toContain(words);
});

test('the argument after a flag that is named like a credential is hidden', () => {
  const given = (token) => web({ container: { args: ['--region', 'eu-north-1', '--token', token] } });
  const [added, changed] = [web(), given('canary-1')].map((before) =>
    JSON.stringify(judged(before, given('canary-2')).report),
  );
  expect(added).toContain('eu-north-1');
  expect(`${added}${changed}`).not.toContain('canary');
});

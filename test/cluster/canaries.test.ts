import { expect, test } from 'vitest';
import { cardAsMarkdown } from '../../src/card/markdown.ts';
import { eventually } from '../support/github.ts';
import { object } from '../support/manifests.ts';
import { AS_FLUX, useCluster } from './support/lab.ts';
import { job, web, withMetadata } from './support/objects.ts';

const newPlace = useCluster();

function expectNoCanary(results) {
  const all = results.map(({ report }) => JSON.stringify(report) + cardAsMarkdown(report)).join();
  expect(all).not.toMatch(/canary|Y2FuYXJ5/);
}
const withEnv = (value) => ({ container: { env: [{ name: 'MODE', value }] } });

test('a canary in a live Secret, variable or last-applied annotation reaches no report', async () => {
  const place = await newPlace();
  const secret = (pin) => object('Secret', 'db', { stringData: { pin } });
  const leaky = job();
  Object.assign(leaky.spec.template.spec.containers[0], withEnv('canary-in-job').container);
  await place.apply([
    secret('canary-in-secret'),
    web(2, 1, {}, withEnv('canary-in-env')),
    withMetadata(leaky, { name: 'run' }),
  ]);
  const results: any[] = [];
  for (const access of [place.ci, place.admin]) {
    const inGit = (version) => [
      secret(`pin-${version}`),
      web(2, version, {}, withEnv('plain')),
      withMetadata(job(version), { name: 'run' }),
    ];
    for (const next of [inGit(2), [web(2, 1, { replicaz: 1 })], []]) {
      place.commit(inGit(1));
      results.push(await place.check(next, {}, access));
    }
  }
  expect(results[0].facts.drift).toMatchObject([
    { path: expect.stringContaining('env[MODE].value'), live: null },
  ]);
  expectNoCanary(results);
});

test.each(['Warn', 'Deny'])(
  'a policy that quotes a live value (%s) does not carry it out',
  async (action) => {
    const place = await newPlace();
    await place.deploy([web(2)], {}, ...AS_FLUX);
    await place.kubectl('set', 'env', 'deployment/web', 'MODE=canary-in-env');
    const admission = (kind, spec) =>
      object(kind, place.namespace, { spec }, null, 'admissionregistration.k8s.io/v1');
    const messageExpression = '"no variables: " + object.spec.template.spec.containers[0].env[0].value';
    await place.apply([
      admission('ValidatingAdmissionPolicy', {
        matchConstraints: {
          namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': place.namespace } },
          resourceRules: [
            { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['deployments'] },
          ],
        },
        validations: [{ expression: 'false', messageExpression }],
      }),
      admission('ValidatingAdmissionPolicyBinding', {
        policyName: place.namespace,
        validationActions: [action],
      }),
    ]);
    const result = await eventually(async () => {
      place.commit([web(2)]);
      const checked = await place.check([web(3)]);
      expect(JSON.stringify(checked.facts.objects)).toContain('no variables');
      return checked;
    });
    expectNoCanary([result]);
  },
);

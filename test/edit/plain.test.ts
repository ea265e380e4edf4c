import { expect, test } from 'vitest';
import { propose } from '../support/engine.ts';
import { change, deployment, object, workload, yaml } from '../support/manifests.ts';
import { makeRepo } from '../support/repo.ts';

const WEB = `# The shop's front.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
    replicas: 2   # never fewer
    selector: {matchLabels: {app: web}}

    template:
        metadata: {labels: {app: web}}
        spec:
            containers:
            -   name: app
                image: 'reg.test:5000/team/shop'
`;
const D1 = `sha256:${'1'.repeat(64)}`;

test('a scale changes one byte', async () => {
  const repo = makeRepo({ 'shop/web.yaml': WEB });
  const { head, verdict, facts } = await propose(repo, change('scale', 'web', { replicas: 3 }));
  expect(repo.read(head, 'shop/web.yaml')).toBe(WEB.replace('replicas: 2', 'replicas: 3'));
  expect(verdict).toEqual({ decision: 'allow', level: 'L2', provisional: true, reasons: [] });
  expect(facts).toMatchObject({
    affectedPods: 1,
    objects: [{ target: 'shop', action: 'update', dryRun: 'not-run' }],
  });
});

test.each([
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['a byte order mark and no final newline', (text) => `\uFEFF# 店の入口\n${text.trimEnd()}`],
  ['empty documents around it', (text) => `---\n# nothing\n---\n${text}---\n`],
])('a file with %s keeps it', async (_name, saved) => {
  const repo = makeRepo({ 'café au lait/my web.yml': saved(WEB) });
  const { head } = await propose(repo, change('scale', 'web', { replicas: 3 }));
  expect(repo.read(head, 'café au lait/my web.yml')).toBe(saved(WEB).replace('replicas: 2', 'replicas: 3'));
});

test('JSON and a List are edited in place', async () => {
  const list = JSON.stringify(
    { apiVersion: 'v1', kind: 'List', items: [workload('api'), workload('web')] },
    null,
    2,
  );
  const { lines, facts } = await propose(
    makeRepo({ 'shop/all.json': list }),
    change('scale', 'web', { replicas: 3 }),
  );
  expect(lines).toEqual(['shop/all.json:', '-        "replicas": 2,', '+        "replicas": 3,']);
  expect(facts.objects).toMatchObject([{ name: 'web' }]);
});

test("a tag goes after a registry's port, in the file's own quotes", async () => {
  const { lines } = await propose(
    makeRepo({ 'shop/web.yaml': WEB }),
    change('set_image', 'web', { tag: 'v2' }),
  );
  expect(lines.at(-1)).toBe("+                image: 'reg.test:5000/team/shop:v2'");
});

test('a new tag is never put beside an old digest', async () => {
  const repo = makeRepo({ 'shop/web.yaml': deployment('web', { image: `reg.test/web:v1@${D1}` }) });
  const { verdict } = await propose(repo, change('set_image', 'web', { tag: 'v2' }));
  expect(verdict.reasons).toMatchObject([
    { rule: 'cannot-edit', remedy: expect.stringContaining('reg.test/web:v2@sha256:') },
  ]);
});

test('several changes land together, or not at all', async () => {
  const repo = makeRepo({ 'shop/web.yaml': deployment('web'), 'shop/api.yaml': deployment('api') });
  const both = [
    change('scale', 'web', { replicas: 3 }),
    change('set_image', 'web', { tag: 'v2' }),
    change('scale', 'api', { replicas: 3 }),
  ];
  expect((await propose(repo, both)).facts.workloads.map(({ pods }) => pods)).toEqual([
    { replaced: 0, added: 1, removed: 0 },
    { replaced: 2, added: 1, removed: 0 },
  ]);
  expect(await propose(repo, [...both, change('scale', 'gone', { replicas: 3 })])).toMatchObject({
    rules: ['facts-unavailable'],
    lines: [],
  });
});

test('asking for what Git already says has no effect', async () => {
  expect(
    (await propose(makeRepo({ 'shop/web.yaml': WEB }), change('scale', 'web', { replicas: 2 }))).rules,
  ).toEqual(['no-effect']);
});

test('an ambiguous object is refused and an ambiguous container is bad input, each with the choices', async () => {
  const sidecar = {
    containers: [
      { name: 'app', image: 'a' },
      { name: 'proxy', image: 'b' },
    ],
    initContainers: [{ name: 'migrate', image: 'c' }],
  };
  const repo = makeRepo({
    'shop/all.yaml': yaml(
      workload('web', { pod: sidecar }),
      workload('web', { kind: 'StatefulSet' }),
      object('Service', 'web'),
    ),
  });
  expect((await propose(repo, change('scale', 'web', { replicas: 3 }))).verdict).toMatchObject({
    decision: 'refuse',
    reasons: [{ remedy: 'Add `kind: Deployment, target: shop` or `kind: StatefulSet, target: shop`.' }],
  });
  const inDeployment = (keys) =>
    propose(repo, change('set_image', 'web', { kind: 'Deployment', tag: 'v2', ...keys }));
  await expect(inDeployment({})).rejects.toThrow('set `container` to `app`, `proxy` or `migrate`');
  expect((await inDeployment({ container: 'migrate' })).lines.at(-1)).toContain('image: c:v2');
});

test('a link is followed inside the repository, and never out of it', async () => {
  const repo = makeRepo({
    'shop/web.yaml': { link: '../common/web.txt' },
    'common/web.txt': WEB,
    '.github/proviso.yml': 'targets: [{name: shop, path: shop}]',
  });
  expect((await propose(repo, change('scale', 'web', { replicas: 3 }))).lines[0]).toBe('common/web.txt:');
  for (const link of ['../../outside.yaml', '/etc/hostname']) {
    repo.commit({ 'shop/other.yaml': { link } });
    expect(
      (await propose(repo, change('scale', 'web', { replicas: 3 }))).verdict.reasons[0].message,
    ).toContain('leads out of the repository');
  }
});

test('no intent edits a file under .github', async () => {
  const repo = makeRepo({
    '.github/k8s/web.yaml': WEB,
    '.github/proviso.yml': 'targets: [{name: shop, path: .github/k8s}]',
  });
  expect(await propose(repo, change('scale', 'web', { replicas: 3 }))).toMatchObject({
    rules: ['out-of-scope'],
    lines: [],
  });
});

test('an agent learns nothing of targets that are not its own', async () => {
  const config = 'agents: [{name: bot, targets: [shop], namespaces: [shop]}]';
  const repo = makeRepo({
    'shop/web.yaml': WEB,
    'vault/keys.yaml': deployment('keys'),
    '.github/proviso.yml': config,
  });
  const asBot = (name) => propose(repo, change('scale', name, { replicas: 3 }), { agent: 'bot' });
  expect(await asBot('keys')).toMatchObject({ rules: ['out-of-scope'], facts: { objects: [] } });
  expect(JSON.stringify((await asBot('key')).verdict)).not.toContain('keys');
  expect((await asBot('web')).rules).toEqual([]);
});

test("a refusal names nothing that the edit would change in another's target", async () => {
  const targets = '[{name: shop, path: shared}, {name: vault, path: shared, context: other}]';
  const repo = makeRepo({
    'shared/web.yaml': WEB,
    '.github/proviso.yml': `targets: ${targets}\nagents: [{name: bot, targets: [shop], namespaces: [shop]}]`,
  });
  const { rules, verdict } = await propose(repo, change('scale', 'web', { replicas: 3 }), { agent: 'bot' });
  expect(rules).toEqual(['unintended-effect']);
  expect(JSON.stringify(verdict)).not.toContain('vault');
});

test('a rollback restores the template alone', async () => {
  const env = (value) => ({
    env: [{ name: 'MODE', value }, ...(value === 'new' ? [{ name: 'EXTRA', value: 'on' }] : [])],
  });
  const repo = makeRepo(
    { 'shop/web.yaml': deployment('web', { container: env('old') }) },
    { 'shop/web.yaml': deployment('web', { image: 'reg.test/web:v2', container: env('new') }) },
    { 'shop/web.yaml': deployment('web', { image: 'reg.test/web:v2', container: env('new'), replicas: 3 }) },
    { 'shop/web.yaml': 'broken: [' },
    {
      'shop/web.yaml': deployment('web', { image: 'reg.test/web:v2', container: env('new'), replicas: 3 }),
      'shop/api.yaml': deployment('api'),
    },
  );
  const { head } = await propose(repo, change('rollout_undo', 'web'));
  expect(repo.read(head, 'shop/web.yaml')).toBe(deployment('web', { container: env('old'), replicas: 3 }));
  expect((await propose(repo, change('rollout_undo', 'api'))).rules).toEqual(['facts-unavailable']);
  expect((await propose(repo, change('rollout_undo', 'web', { toRevision: 1 }))).rules).toEqual([
    'facts-unavailable',
  ]);
});

import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { localBase } from '../../src/cli/local.ts';
import { OFFLINE } from '../../src/cluster/access.ts';
import { runTool } from '../../src/handlers/gate.ts';
import { TOOLS } from '../../src/tools/tools.ts';
import { makeRepo } from '../support/repo.ts';

const TOKEN = `ghp_${'Zq7Xk2Wm9Rv4'.repeat(3)}`;
const workload = (name, tag, mode) =>
  stringify({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: {
      replicas: 2,
      template: {
        spec: {
          containers: [
            {
              name: 'app',
              image: `shop:${tag}`,
              env: [
                { name: 'MODE', value: mode },
                { name: 'COPIED', value: 'canary-of-the-secret' },
                { name: 'CLONE', value: TOKEN },
              ],
            },
          ],
        },
      },
    },
  });
const settings = (size) => `db:\n  poolSize: ${size}\n  password: hunter2-canary\n`;
const agents = [true, false].map((readValues) => ({
  name: readValues ? 'reader' : 'blind',
  tokenSha256: (readValues ? 'a' : 'b').repeat(64),
  targets: ['ours'],
  namespaces: ['shop'],
  readValues,
}));

function shop() {
  const repo = makeRepo({
    '.github/proviso.yml': stringify({
      targets: ['ours', 'theirs'].map((name) => ({ name, path: name, namespace: 'shop' })),
      agents,
    }),
    'ours/kustomization.yaml': stringify({
      resources: ['web.yaml'],
      configMapGenerator: [{ name: 'settings', files: ['app.yaml'] }],
      secretGenerator: [{ name: 'keys', literals: ['key=canary-of-the-secret'] }],
    }),
    'ours/web.yaml': workload('web', 1, 'cautious'),
    'ours/app.yaml': settings(20),
    'theirs/other.yaml': workload('other', 1, 'theirs'),
  });
  repo.commit({ 'ours/web.yaml': workload('web', 2, 'reckless') });
  repo.git(
    '-c',
    'user.name=Test',
    '-c',
    'user.email=test@example.com',
    'commit',
    '--amend',
    '-m',
    'Be reckless (#12)',
  );
  const release = repo.git('rev-parse', 'HEAD');
  const tuning = repo.commit({
    'ours/app.yaml': settings(2),
    'theirs/other.yaml': workload('other', 2, 'x'),
  });
  async function call(tool, args, agent = 'reader'): Promise<any> {
    const base = await localBase({ repo: repo.dir, base: 'HEAD' });
    const session = {
      base,
      agent: base.layout.config.agents.find(({ name }) => name === agent)!,
      access: OFFLINE,
    };
    const one = TOOLS.find(({ name }) => name === tool)!;
    const { body } = await runTool(one, { namespace: 'shop', ...args }, session);
    expect(JSON.stringify(body)).not.toMatch(/canary|ghp_|"other"|theirs/);
    return one.output.parse(body);
  }
  return { repo, call, release, tuning };
}

test('get_manifest gives what Git wants, with values only for an agent that may read them', async () => {
  const { call } = shop();
  const containerFor = async (agent) =>
    (await call('get_manifest', { name: 'web' }, agent)).manifests[0].manifest.spec.template.spec
      .containers[0];
  expect((await containerFor('reader')).env.map(({ value }) => value)).toEqual([
    'reckless',
    '[redacted]',
    '[redacted]',
  ]);
  expect(await containerFor('blind')).toMatchObject({
    image: 'shop:2',
    env: [{ name: 'MODE', value: '[redacted]' }, {}, {}],
  });
  const file = { name: 'settings', path: ['data', 'app.yaml'] };
  expect((await call('get_manifest', file)).manifests[0].manifest).toContain('poolSize: 2\n');
  expect((await call('get_manifest', file, 'blind')).manifests[0].manifest).toBe('[redacted]');
});

test.each(['get_manifest', 'get_history'])(
  "%s shows no Secret and no other target's object",
  async (tool) => {
    const { call } = shop();
    await expect(call(tool, { name: 'keys', kind: 'Secret' })).rejects.toThrow('No agent may read Secrets');
    for (const name of ['keys', 'other'])
      await expect(call(tool, { name })).rejects.toThrow(/render no object .* nearest names: `\w+`, `\w+`$/);
    await expect(call(tool, { name: 'web', namespace: 'elsewhere' })).rejects.toThrow(
      'not among the namespaces',
    );
  },
);

test('get_history gives the commits that changed an object or a namespace, and a deletion', async () => {
  const { repo, call, release, tuning } = shop();
  const fieldsOf = ({ commits }) => commits[0].objects[0].fields.map(({ from, to }) => `${from} ${to}`);
  const web = await call('get_history', { name: 'web' });
  expect(web).toMatchObject({
    commits: [{ commit: release, subject: 'Be reckless (#12)', pullRequest: 12 }],
    searchedBackTo: null,
  });
  expect(fieldsOf(web)).toEqual(['"cautious" "reckless"', '"shop:1" "shop:2"']);
  const blind = await call('get_history', { name: 'web' }, 'blind');
  expect(fieldsOf(blind)).toEqual(['"[redacted]" "[redacted]"', '"shop:1" "shop:2"']);
  expect(JSON.stringify(blind)).not.toContain('reckless');

  const latest = await call('get_history', { limit: 1 });
  expect(latest).toMatchObject({
    commits: [{ commit: tuning, objects: [{ kind: 'ConfigMap', action: 'update' }] }],
    searchedBackTo: expect.any(String),
  });
  expect(fieldsOf(latest)[0]).toMatch(/poolSize: 20.*poolSize: 2\b/);

  repo.commit({ 'ours/web.yaml': workload('renamed', 2, 'reckless') });
  expect((await call('get_history', { name: 'web' })).commits[0].objects).toMatchObject([
    { action: 'delete' },
  ]);
});

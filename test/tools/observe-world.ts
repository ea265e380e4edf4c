import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { stringify } from 'yaml';
import { assemble } from '../../lab/process/parts.ts';
import { REPOSITORY } from '../../lab/seed/repository.ts';
import { agentOf } from '../support/app.ts';
import { workTree } from '../support/repo.ts';
import { startQuickWorld } from '../support/world.ts';

const filler = (length) => 'Zq7Xk2Wm9Rv4'.repeat(10).slice(0, length);

export const CANARIES = {
  secret: 'canary-in-a-secret',
  env: 'canary-in-an-env-value',
  config: 'canary-in-a-config-map',
  github: `ghp_${filler(36)}`,
  // Only secretlint knows these three.
  npm: `npm_${filler(36)}`,
  linear: `lin_api_${filler(40)}`,
  aws: `Aw5${filler(37)}`,
  keyLine: `MIIEvQ${filler(58)}`,
  password: 'canary in json',
};

const QUERIES = [
  { name: 'errors', query: 'sum(rate(errors{namespace="$namespace", pod=~"$name-.*", code="$code"}[5m]))' },
  { name: 'all', query: 'up{namespace="$namespace"}' },
];

const deployment = (name, env: object[] = []) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, namespace: 'shared' },
  spec: {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name: 'app', image: `${name}:1`, env }] },
    },
  },
});

/** Answers as Prometheus' HTTP API does, and keeps what it was asked. */
async function startPrometheus() {
  const asked: any[] = [];
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://127.0.0.1');
    asked.push({ pathname, login: request.headers.authorization, ...Object.fromEntries(searchParams) });
    const metric = { url: `/pay?key=${CANARIES.npm}` };
    const data = pathname.endsWith('range')
      ? {
          resultType: 'matrix',
          result: [
            {
              metric,
              values: [
                [60, '1'],
                [120, 'NaN'],
              ],
            },
          ],
        }
      : { resultType: 'vector', result: [{ metric, value: [60, '0.25'] }] };
    response.end(JSON.stringify({ status: 'success', data }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stop = async () => server.close().closeAllConnections();
  return { asked, url: `http://127.0.0.1:${(server.address() as any).port}`, stop };
}

/** The lab, with a namespace that two targets share. Agent `sre` has one of them; `quiet` has no logs. */
export function startObservedWorld() {
  return assemble(async (own) => {
    const prometheus = own(await startPrometheus());
    const appEnv = { PROVISO_PROMETHEUS_URL: prometheus.url, PROVISO_PROMETHEUS_TOKEN: 'reader' };
    const world = own(await startQuickWorld({ argocd: false, appEnv }));
    const agent = (name, more) => ({
      name,
      tokenSha256: createHash('sha256').update(name.repeat(12)).digest('hex'),
      ...more,
    });
    const [ours, theirs] = [
      deployment('ours', [{ name: 'GREETING', value: CANARIES.env }]),
      deployment('theirs'),
    ];
    const tree = workTree(world.seed.dir);
    tree.commit({
      'ours/app.yaml': stringify(ours),
      'theirs/app.yaml': stringify(theirs),
      '.github/proviso.yml': stringify({
        targets: ['ours', 'theirs'].map((name) => ({ name, path: name, namespace: 'shared' })),
        workspaces: ['queues', 'other'].map((name) => ({ name, path: `infra/${name}` })),
        metrics: { queries: QUERIES },
        agents: [
          agent('sre', {
            targets: ['demo', 'ours'],
            namespaces: ['demo', 'shared', 'kube-system', 'default'],
            workspaces: ['queues'],
            logs: true,
          }),
          agent('quiet', { targets: ['demo'], namespaces: ['demo'] }),
        ],
      }),
    });
    await tree.transfer('push', world.github.cloneUrl, 'main');

    const kubectl = (line, stdin?) => world.cluster.kubectl(line.split(' '), stdin);
    await kubectl('create namespace shared');
    await kubectl('apply -f -', JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [ours, theirs] }));
    await kubectl('rollout status deployment -n shared');

    const replies: string[] = [];
    async function call(tool, args = {}, name = 'sre') {
      const { send } = agentOf(world.app.url, name.repeat(12));
      const reply = await send(`POST /v1/tools/${tool}`, { repository: REPOSITORY, ...args });
      replies.push(JSON.stringify(reply.body));
      return reply as { status: number; body: any };
    }
    return { cluster: world.cluster, prometheus, kubectl, call, replies };
  });
}

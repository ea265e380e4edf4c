import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startApp } from '../../lab/app.ts';
import { startChartRegistry } from '../../lab/chart-registry.ts';
import { startCluster } from '../../lab/cluster.ts';
import { assemble, ownTempFolder } from '../../lab/process/parts.ts';
import { createRunner } from '../../lab/runner.ts';
import { seedCluster } from '../../lab/seed/live.ts';
import { startSeededGitHub } from '../../lab/world.ts';
import { chart, fluxSource, helmRelease, kustomization } from '../support/layouts.ts';
import { agentOf, scalePayments } from '../support/app.ts';
import { proviso } from '../support/cli.ts';
import { asPerson } from '../support/github.ts';
import { yaml } from '../support/manifests.ts';
import { makeRepo, tempDir } from '../support/repo.ts';
import { relay, type Site, startCorporateNetwork } from './corporate-network.ts';

const [GHE, APP, AWS] = ['ghe', 'proviso', 'aws'].map((name) => `https://${name}.corp.test`);
const ROLE = 'arn:aws:iam::123456789012:role/proviso';
const CONFIG = '.github/proviso.yml';

const sites: Record<string, Site> = {};
const awsActions: string[] = [];

/** An Enterprise Server: the API under /api/v3 in its older version, and its own issuer of tokens. */
function enterpriseServer(github): Site {
  return async (request) => {
    const { pathname, searchParams } = new URL(request.url);
    const run = github.actions.runs.find(({ id }) => pathname.endsWith(`/idtoken/${id}`));
    const claims = { iss: `${GHE}/_services/token` };
    if (run)
      return Response.json({
        value: await github.actions.oidcToken(run, searchParams.get('audience'), claims),
      });
    if (!pathname.startsWith('/api/v3/')) return relay(request, github.web);
    if ((request.headers.get('x-github-api-version') ?? '2022-11-28') !== '2022-11-28')
      return Response.json({ message: 'Not a supported version' }, { status: 400 });
    return relay(request, github.api, (json) => json.replaceAll(github.web, GHE));
  };
}

async function aws(request: Request) {
  const action = new URLSearchParams(await request.text()).get('Action')!;
  awsActions.push(action);
  const result = action.startsWith('AssumeRole')
    ? '<Credentials><AccessKeyId>id</AccessKeyId><SecretAccessKey>secret-key</SecretAccessKey><SessionToken>session-token</SessionToken></Credentials>'
    : '<DBInstances><DBInstance><DBInstanceIdentifier>orders</DBInstanceIdentifier></DBInstance></DBInstances>';
  return new Response(`<${action}Response><${action}Result>${result}</${action}Result></${action}Response>`);
}

/** The same cluster, under a name that only the proxy knows. */
function behindProxy(file) {
  const text = readFileSync(file, 'utf8');
  const renamed = text.replace(
    /( +)server: https:\/\/127.0.0.1/,
    '$1tls-server-name: kubernetes\n$1server: https://k8s.corp.test',
  );
  writeFileSync(`${file}.proxied`, renamed);
  return `${file}.proxied`;
}

const start = () =>
  assemble(async (own) => {
    const dir = ownTempFolder(own, 'proviso-network-');
    const network = own(await startCorporateNetwork(dir, sites));
    const { github, seed } = await startSeededGitHub(own, dir, undefined, async () => ({
      title: '',
      rows: [],
    }));
    const { agentToken } = seed;
    const cluster = own(await startCluster(join(dir, 'cluster')));
    await seedCluster(cluster, seed);
    Object.assign(sites, {
      ghe: enterpriseServer(github),
      aws,
      prometheus: () =>
        Response.json({
          status: 'success',
          data: { resultType: 'vector', result: [{ metric: { job: 'pay' }, value: [1, '7'] }] },
        }),
    });
    writeFileSync(join(dir, 'identity'), 'token');
    const app = own(
      await startApp(join(dir, 'app'), github, {
        ...network.env,
        GHE_HOST: 'ghe.corp.test',
        GITHUB_API_URL: undefined,
        PROVISO_OIDC_ISSUER: undefined,
        PROVISO_PUBLIC_URL: APP,
        KUBECONFIG: behindProxy(cluster.kubeconfigs.app),
        PROVISO_PROMETHEUS_URL: 'https://prometheus.corp.test',
        PROVISO_CLOUD_ROLE: ROLE,
        PROVISO_CLOUD_REPOSITORIES: 'acme/*',
        PROVISO_CLOUD_ENDPOINT: AWS,
        AWS_ENDPOINT_URL: AWS,
        AWS_EC2_METADATA_DISABLED: 'true',
        AWS_ROLE_ARN: ROLE,
        AWS_WEB_IDENTITY_TOKEN_FILE: join(dir, 'identity'),
        XDG_CACHE_HOME: join(dir, 'cache'),
      }),
    );
    sites.proviso = (request) => relay(request, app.url);
    const { runCi } = own(
      createRunner({
        dir: join(dir, 'runs'),
        github,
        server: APP,
        kubeconfig: behindProxy(cluster.kubeconfigs.ci),
      }),
    );
    github.actions.setRunner((run) => {
      const moved = Object.entries<string>(run.env).map(([name, value]) => [
        name,
        value.replace(github.web, GHE),
      ]);
      const env = { ...Object.fromEntries(moved), ...network.env, XDG_CACHE_HOME: join(dir, 'cache') };
      return runCi({ ...run, env });
    });
    return { network, github, agentToken, person: asPerson(github), agent: agentOf(app.url, agentToken) };
  });

let lab;
beforeAll(async () => void (lab = await start()));
afterAll(() => lab?.stop());

const cli = (args, env = {}, stdin = '') =>
  proviso(args, { env: { ...lab.network.env, XDG_CACHE_HOME: tempDir(), ...env }, stdin });

test('a proposal goes from the command line to a passing check, all through the proxy', async () => {
  const sent = await cli(
    ['propose', '-', '--server', APP, '--repository', 'acme/gitops'],
    { PROVISO_TOKEN: lab.agentToken },
    JSON.stringify(scalePayments(3)),
  );
  expect(sent).toMatchObject({ status: 0, stdout: expect.stringContaining(`${GHE}/acme/gitops/pull/1`) });
  await lab.person.checkBecomes(1, 'success');
  expect(lab.network.tunnelled).toEqual(new Set(['ghe', 'proviso', 'k8s']));
});

test("the app reaches Prometheus and AWS, its own identity's login included", async () => {
  await lab.person.push('main', (read) => ({
    [CONFIG]: `${read(CONFIG)}    cloudActions: ['rds:*']\n${yaml({ metrics: { queries: [{ name: 'up', query: 'up{namespace="$namespace"}' }] } })}`,
  }));
  const call = async (tool, args) =>
    (await lab.agent.send(`POST /v1/tools/${tool}`, { repository: 'acme/gitops', ...args })).body;
  expect(await call('get_metrics', { namespace: 'demo', query: 'up' })).toMatchObject({
    series: [{ labels: { job: 'pay' } }],
  });
  expect(await call('cloud_query', { action: 'rds:DescribeDBInstances', parameters: {} })).toMatchObject({
    items: [{ DBInstanceIdentifier: 'orders' }],
  });
  expect(awsActions).toEqual(['AssumeRoleWithWebIdentity', 'AssumeRole', 'DescribeDBInstances']);
});

test('Helm pulls a chart through the proxy, under the private CA', async () => {
  const registry = await startChartRegistry();
  onTestFinished(registry.stop);
  await registry.publish(chart());
  sites.charts = (request) => relay(request, registry.repositoryUrl);
  const release = (replicas) => ({
    'app/web.yaml': yaml(
      fluxSource('HelmRepository', 'charts', { url: 'https://charts.corp.test' }, 'shop'),
      helmRelease('web', {
        chart: {
          spec: { chart: 'web', version: '1.0.0', sourceRef: { kind: 'HelmRepository', name: 'charts' } },
        },
        values: { replicas },
      }),
    ),
  });
  const repo = makeRepo({ 'sync.yaml': yaml(kustomization('app', 'app')), ...release(2) }, release(5));
  const checked = await cli([
    'check',
    '--repo',
    repo.dir,
    '--base',
    'HEAD~',
    '--offline',
    '--format',
    'json',
  ]);
  expect(checked.json().facts).toMatchObject({ affectedPods: 3, unknown: [] });
});

test('without the CA, the app does not start, and says what to set', async () => {
  const { status, stderr } = await cli(['serve'], {
    NODE_EXTRA_CA_CERTS: '',
    KUBECONFIG: '',
    APP_ID: `${lab.github.app.id}`,
    PRIVATE_KEY: lab.github.app.privateKey,
    WEBHOOK_SECRET: 'secret',
    GHE_HOST: 'ghe.corp.test',
    PROVISO_PUBLIC_URL: APP,
    PROVISO_DATA_DIR: tempDir(),
  });
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining('`NODE_EXTRA_CA_CERTS`') });
});

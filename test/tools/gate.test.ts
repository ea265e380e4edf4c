import { createHash } from 'node:crypto';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ACTIONS } from '../../src/intent/actions.ts';
import { TOOLS } from '../../src/tools/tools.ts';
import { agentOf, scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { connect, overHttp, overStdio } from '../support/mcp.ts';
import { workTree } from '../support/repo.ts';
import { CONFIG } from '../support/review.ts';

let lab;
beforeAll(async () => (lab = await startAppWithoutCluster()));
afterAll(() => lab?.stop());

const hash = (token) => createHash('sha256').update(token).digest('hex');
const day = (offset) => new Date(Date.now() + offset * 86_400_000).toISOString().slice(0, 10);
const configure = (agent, more = {}) =>
  lab.person.push('main', {
    [CONFIG]: JSON.stringify({
      ...more,
      agents: [{ name: 'bot', targets: ['demo'], namespaces: ['demo'], ...agent }],
    }),
  });
const preview = (token, repository = 'acme/gitops') =>
  agentOf(lab.app.url, token).send('POST /v1/previews', { repository, ...scalePayments(3) });

test('two tokens work at once, each until its last day, and a wrong one looks like an unknown repository', async () => {
  await configure({
    tokenSha256: hash('old'),
    tokenExpires: day(-1),
    nextTokenSha256: hash('new'),
    nextTokenExpires: day(1),
  });
  expect((await preview('new')).status).toBe(200);
  expect(await preview('old')).toMatchObject({
    status: 401,
    body: { detail: expect.stringContaining('expired') },
  });
  expect((await preview('wrong')).body).toEqual((await preview('new', 'acme/other')).body);
  await configure({ tokenSha256: hash('old'), nextTokenSha256: hash('new') });
  expect([(await preview('old')).status, (await preview('new')).status]).toEqual([200, 200]);
});

test('an OIDC token counts only if it is short-lived, signed by the issuer, and for this app and subject', async () => {
  const [own, other] = await Promise.all([generateKeyPair('RS256'), generateKeyPair('RS256')]);
  const [iss, sub] = ['https://issuer.invalid', 'system:serviceaccount:ops:bot'];
  await configure({ oidc: { issuer: iss, subject: sub, jwks: { keys: [await exportJWK(own.publicKey)] } } });
  const now = Math.floor(Date.now() / 1000);
  const statusWith = async (claims, { privateKey } = own) =>
    (
      await preview(
        await new SignJWT({ iss, sub, aud: lab.app.url, iat: now, exp: now + 600, ...claims })
          .setProtectedHeader({ alg: 'RS256' })
          .sign(privateKey),
      )
    ).status;
  expect(await statusWith({})).toBe(200);
  expect(await statusWith({}, other)).toBe(401);
  for (const claims of [
    { aud: 'other' },
    { sub: 'other' },
    { iss: 'https://other.invalid' },
    { exp: now - 60 },
    { exp: now + 7 * 86_400 },
    { exp: undefined },
  ])
    expect([claims, await statusWith(claims)]).toEqual([claims, 401]);
});

test('rates count by level, over HTTP and MCP together', async () => {
  await configure({ name: 'hasty', tokenSha256: hash('t'), perHour: { L0: 4, L2: 1 } });
  const [http, mcp] = [
    agentOf(lab.app.url, 't'),
    await connect(overHttp(`${lab.app.url}/mcp`, 't'), { repository: 'acme/gitops' }),
  ];
  expect((await http.propose(scalePayments(4))).status).toBe(201);
  expect(await mcp.call('propose_change', scalePayments(5))).toMatchObject({
    isError: true,
    data: { status: 429, detail: expect.stringContaining('1 L2 proposals') },
  });
  expect([(await preview('t')).status, (await preview('t')).status]).toEqual([200, 200]);
  const { status, headers } = await preview('t');
  expect([status, Number(headers.get('retry-after')) > 3000]).toEqual([429, true]);
});

test('`paused` stops every tool, and no tool answers a stranger', async () => {
  await configure({ tokenSha256: hash('t') }, { paused: true });
  for (const { name } of TOOLS.filter((tool) => !tool.name.endsWith('_proposal'))) {
    const statusFor = async (token) =>
      (await agentOf(lab.app.url, token).send(`POST /v1/tools/${name}`, { repository: 'acme/gitops' }))
        .status;
    expect([name, await statusFor('t'), await statusFor('wrong')]).toEqual([name, 403, 401]);
  }
  await expect(connect(overHttp(`${lab.app.url}/mcp?repository=acme/gitops`, 'wrong'))).rejects.toThrow(
    /401|unauthorized/i,
  );
});

test("the tools for changes say no outside the agent's scope, and to another agent's proposal", async () => {
  await configure({ tokenSha256: hash('t') });
  const { id } = (await agentOf(lab.app.url, 't').propose(scalePayments(6))).body;
  await configure({ name: 'other', tokenSha256: hash('u'), namespaces: ['elsewhere'] });
  const { call } = await connect(overHttp(`${lab.app.url}/mcp?repository=acme/gitops`, 'u'));
  expect((await call('preview_change', scalePayments(3))).data.report).toMatchObject({
    facts: { objects: [] },
    verdict: { reasons: [{ rule: 'out-of-scope' }] },
  });
  for (const name of ['estimate_cost', 'propose_change'])
    expect(await call(name, scalePayments(3))).toMatchObject({
      isError: true,
      data: { rule: 'out-of-scope' },
    });
  for (const name of ['get_proposal', 'withdraw_proposal'])
    expect(await call(name, { id })).toMatchObject({ isError: true, data: { status: 404 } });
});

test('MCP and OpenAPI describe the same tools, each with its class and risk', async () => {
  const { tools } = await connect(overHttp(`${lab.app.url}/mcp`, 'any'));
  const { paths } = (await lab.app.send('GET /openapi.json')).body;
  expect(tools.map(({ name }) => name).toSorted()).toEqual(
    'cloud_query estimate_cost get_events get_history get_logs get_manifest get_metrics get_pods get_proposal get_sync_status list_proposals list_resources list_targets preview_change propose_change request_action terraform_plan withdraw_proposal'.split(
      ' ',
    ),
  );
  for (const { name, inputSchema, annotations, _meta: meta } of tools) {
    const { post } = paths[`/v1/tools/${name}`];
    const { properties, required } = post.requestBody.content['application/json'].schema;
    expect(Object.keys(properties)).toEqual(expect.arrayContaining(Object.keys(inputSchema.properties!)));
    expect(inputSchema.required).toEqual(required);
    expect(meta).toEqual({ 'proviso/class': post['x-class'], 'proviso/risk': post['x-risk'] });
    expect(annotations?.readOnlyHint).toBe(post['x-class'] !== 'change');
  }
});

test('the list of tools is at most 32 kB, and has every key of every action', async () => {
  const { tools } = await connect(overHttp(`${lab.app.url}/mcp`, 'any'));
  expect(Buffer.byteLength(JSON.stringify({ tools }))).toBeLessThanOrEqual(31_500);
  const { changes } = tools.find(({ name }) => name === 'propose_change')!.inputSchema.properties as any;
  expect(
    changes.items.oneOf.map(({ properties }) => [properties.action.const, Object.keys(properties)]),
  ).toEqual(ACTIONS.map(({ schema: { shape } }) => [shape.action.value, Object.keys(shape)]));
  expect(changes.items.oneOf.filter(({ description }) => !description)).toEqual([]);
});

test('tools and actions that the agent may not use are not listed, and still say why', async () => {
  await configure({ tokenSha256: hash('t') });
  for (const transport of [
    overHttp(`${lab.app.url}/mcp?repository=acme/gitops`, 't'),
    overStdio(['--server', lab.app.url, '--repository', 'acme/gitops'], { PROVISO_TOKEN: 't' }),
  ]) {
    const { tools, call } = await connect(transport);
    expect(tools.map(({ name }) => name).join(' ')).toBe(
      'list_targets get_manifest get_history list_proposals get_proposal estimate_cost preview_change propose_change request_action withdraw_proposal',
    );
    expect(JSON.stringify(tools)).not.toContain('terraform.set_vars');
    expect((await call('get_logs', { namespace: 'demo', name: 'any' })).text).toContain('not granted logs');
  }
});

test('on a local clone, a proposal is a branch, and bad input names its cause', async () => {
  const { call } = await connect(overStdio(['--repo', lab.seed.dir, '--offline']));
  const { data, text } = await call('propose_change', scalePayments(4));
  expect(workTree(lab.seed.dir).read(data.report.branch, 'apps/demo/kustomization.yaml')).toContain(
    'count: 4',
  );
  expect(text).toContain('Adds 2 pods');
  expect((await call('estimate_cost', scalePayments(4))).data.monthlyDelta).toBeGreaterThan(0);
  expect(await call('preview_change', scalePayments(undefined))).toMatchObject({
    isError: true,
    text: '`changes[0].replicas` is required',
  });
  expect((await call('get_proposal', { id: data.id })).text).toContain('--server');
});

import { afterAll, beforeAll, expect, test } from 'vitest';
import { rulesetOf } from '../../lab/github/rules.ts';
import { rendererVersions } from '../../src/flows/ci/versions.ts';
import { environmentGaps } from '../../src/flows/doctor/environments.ts';
import { pushGaps } from '../../src/flows/doctor/push.ts';
import { rulesetFiles } from '../../src/flows/setup/rulesets.ts';
import { autoMergeGap } from '../../src/github/branch-gaps.ts';
import { rightsOf } from '../../src/github/people.ts';
import { readBranchRules } from '../../src/github/rules.ts';
import { addRepository, installedRepo, scalePayments, startAppWithoutCluster } from '../support/app.ts';
import { proviso } from '../support/cli.ts';
import { eventually } from '../support/github.ts';
import { makeRepo, workTree } from '../support/repo.ts';

let lab;
beforeAll(async () => {
  const users = { approver: 'write', admin: 'admin' };
  const teams = { a: [], b: ['admin'], c: [] };
  lab = await startAppWithoutCluster({}, { isEnterprise: true, users, teams });
});
afterAll(() => lab?.stop());

const onAllBranches = (...rules) => ({
  ...rulesetOf('All', ...rules),
  conditions: { ref_name: { include: ['~ALL'] } },
});
const problemsIn = (gaps) => gaps.map(({ problem }) => problem);

async function proposedIn(repo) {
  const { id, pullRequest } = (await repo.app.propose(scalePayments(3))).body;
  const { number } = pullRequest;
  const { git } = workTree(repo.github.gitDir);
  const commits = () => git('log', '--format=%ae %p', `main..proviso/${id}`).split('\n');
  async function command(body) {
    const before = git('rev-parse', `proviso/${id}`);
    await repo.person.call(`POST /issues/${number}/comments`, { body });
    await eventually(async () => expect((await repo.person.pull(number)).head.sha).not.toBe(before));
  }
  await eventually(() => repo.person.card(number));
  return { number, git, commits, command };
}

test.each([
  ['by Git', []],
  ['through the API', [rulesetOf('Signed', { type: 'required_signatures' })]],
])('a branch that a rule refuses %s is refused for good, with the reason', async (way, more) => {
  const { github, app } = await addRepository(lab, `acme/refusing-${way.length}`);
  github.admin.rulesets.push(onAllBranches({ type: 'creation' }), ...more);
  const { status, headers, body } = await app.propose(scalePayments(3));
  expect([status, headers.get('retry-after')]).toEqual([409, null]);
  expect(body.detail).toMatch(
    /rule violations found.* Cannot create ref due to creations being restricted\.$/,
  );
  expect(problemsIn(await pushGaps(await installedRepo(lab, github)))).toEqual([
    "The rule `creation` of `All` refuses a proposal's branch.",
  ]);
});

test('a revision that a rule refuses is answered, and the card goes on', async () => {
  const repo = await addRepository(lab, 'acme/frozen');
  repo.github.admin.rulesets.push(onAllBranches({ type: 'pull_request' }));
  const { number } = await proposedIn(repo);
  for (const body of ['/proviso revise replicas=4', '/proviso reject Not now'])
    await repo.person.call(`POST /issues/${number}/comments`, { body });
  await repo.person.checkBecomes(number, 'failure');
  expect(JSON.stringify(await repo.person.comments(number))).toContain('must be made through a pull request');
});

test("a revised proposal is one commit of the app's own account, which a rebase merge takes", async () => {
  const repo = await addRepository(lab, 'acme/rebasing');
  const parameters = { operator: 'contains', pattern: '@users.noreply.' };
  repo.github.admin.rulesets = [onAllBranches({ type: 'commit_author_email_pattern', parameters })];
  const { number, git, commits, command } = await proposedIn(repo);
  await repo.person.push('main', { 'NOTES.md': 'More.\n' });
  await command('/proviso revise replicas=4');
  expect(commits()).toEqual([
    `2+proviso[bot]@users.noreply.127.0.0.1 ${git('rev-parse', '--short', 'main')}`,
  ]);
  expect((await repo.person.call(`PUT /pulls/${number}/merge`, { merge_method: 'rebase' })).status).toBe(200);

  const installed = await installedRepo(lab, repo.github);
  expect(await pushGaps(installed)).toEqual([]);
  parameters.pattern = '@acme.example';
  expect(problemsIn(await pushGaps(installed))).toEqual([
    expect.stringContaining('refuses the author `2+proviso[bot]@'),
  ]);
});

test('where force-pushes are forbidden, a revision adds a commit', async () => {
  const repo = await addRepository(lab, 'acme/growing');
  repo.github.admin.rulesets = [onAllBranches({ type: 'non_fast_forward' })];
  const { number, commits, command } = await proposedIn(repo);
  await repo.person.push('main', { 'NOTES.md': 'More.\n' });
  await command('/proviso revise replicas=4');
  expect(commits()).toHaveLength(2);
  const refusal = await repo.person.call(`PUT /pulls/${number}/merge`, { merge_method: 'rebase' });
  expect(refusal.body.message).toBe("This branch can't be rebased");
  expect(await pushGaps(await installedRepo(lab, repo.github))).toMatchObject([{ isAdvice: true }]);
});

test('the rulesets are applied on an Enterprise Server, and a refusal has a hint that fits', async () => {
  const { admin, api, app, userTokens, repository } = lab.github;
  const { dir } = makeRepo(Object.fromEntries(rulesetFiles().map(({ path, text }) => [path, text])));
  const env = { GITHUB_API_URL: api, GH_TOKEN: userTokens.admin };
  const apply = () =>
    proviso(['ruleset', '--repository', repository, '--app-id', `${app.id}`], { cwd: dir, env });
  Object.assign(admin, { rulesets: [], plan: 'free' });
  expect((await apply()).stderr).toContain('On the Free plan');
  admin.plan = 'team';
  expect((await apply()).stdout).toMatch(/^Applied.*\nApplied.*\nAuto-merge/);
  expect(admin.rulesets[1].bypass_actors.map((actor) => actor.bypass_mode)).toEqual([
    'always',
    'pull_request',
    'pull_request',
  ]);

  admin.allowsAutoMerge = true;
  const installed = await installedRepo(lab);
  expect(installed.allowsAutoMerge).toBe(true);
  expect(autoMergeGap(await readBranchRules(installed, 'main'))?.fix).toContain('`Proviso: people merge`');
});

test('the card and the doctor name the limit of the Free plan', async () => {
  const repo = await addRepository(lab, 'acme/free');
  repo.github.admin.plan = 'free';
  expect(await repo.person.card((await proposedIn(repo)).number)).toContain(
    'Free plan a private repository has no branch rules',
  );
  const gaps = await environmentGaps(await installedRepo(lab, repo.github), [['check', {}]]);
  expect(gaps).toMatchObject([{ fix: expect.stringContaining('paid plan') }]);
});

test("asking again who is in a team costs nothing of GitHub's limit", async () => {
  const installed = await installedRepo(lab);
  const ask = (login) => rightsOf(installed, login, { users: [], teams: ['a', 'acme/b', 'c'] });
  expect([(await ask('admin')).isApprover, (await ask('approver')).isApprover]).toEqual([true, false]);
  const statuses = lab.github.requests
    .filter(({ path }) => path.includes('/teams/'))
    .map(({ status }) => status);
  expect(statuses).toEqual([200, 200, 304, 304, 200]);
});

test('a repository gets no check until it is set up, and then its open pull requests do', async () => {
  const { github, person } = await addRepository(lab, 'acme/bystander', { isSetUp: false });
  const tree = await person.clone();
  tree.commit({ 'more.yaml': 'kind: ConfigMap\n' });
  await tree.transfer('push', 'origin', 'HEAD:refs/heads/more');
  await person.call('POST /pulls', { title: 'More', head: 'more', base: 'main' });
  await person.call('POST /issues/1/comments', { body: '/proviso help' });
  await github.webhooks.settled();
  const calls = github.requests.filter(
    ({ actor, path }) => actor === 'app' && /bystander\/(?!installation)/.test(path),
  );
  expect(new Set(calls.map(({ path }) => path.split('/', 6).slice(4).join('/')))).toEqual(
    new Set(['git/trees']),
  );
  await person.push('main', { '.github/proviso.yml': '' });
  await eventually(async () => expect(await person.checks(1)).toHaveLength(1));
});

test('work in a repository that has been archived stops, and an agent is told why', async () => {
  const repo = await addRepository(lab, 'acme/archived');
  const { number } = await proposedIn(repo);
  await repo.person.checkBecomes(number, null);
  repo.github.webhooks.hold();
  await repo.person.call(`POST /issues/${number}/comments`, { body: '/proviso help' });
  repo.github.admin.isArchived = true;
  await repo.github.webhooks.release();
  const callsWith = (wanted) =>
    repo.github.requests.filter(({ path, status }) => path.includes('/archived/') && status === wanted);
  await eventually(async () => {
    expect((await repo.app.preview(scalePayments(4))).body.detail).toContain('it is archived');
  });
  expect(callsWith(403).length).toBeLessThanOrEqual(2);
});

test("CI's facts can name the versions of the renderers", async () => {
  const version = expect.stringMatching(/^\d+\.\d+\.\d+$/);
  expect(await rendererVersions()).toEqual({ helm: version, kustomize: version });
});

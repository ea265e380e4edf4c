import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { propose } from '../../lab/agent.ts';
import { tryCommand } from '../../lab/process/command.ts';
import { PROPOSALS } from '../../lab/proposals.ts';
import { waitFor } from '../../lab/wait.ts';
import { startWorld } from '../../lab/world.ts';
import { workflowFile } from '../../src/flows/setup/workflow.ts';
import { projectPath } from '../../src/paths.ts';
import { asPerson } from '../support/github.ts';
import { inputsIn } from '../support/terraform.ts';

const runsOn = ['ubuntu-latest'];
const WORKFLOW = workflowFile({
  action: 'acme/proviso@v1',
  runsOn,
  terraformRunsOn: runsOn,
  login: 'kubeconfig',
}).text;

// Clones as actions/checkout does with the template's inputs, and fails with any others.
const CHECKOUT = `
name: checkout
inputs: { fetch-depth: { default: '1' }, persist-credentials: { default: 'true' } }
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        test '\${{ inputs.fetch-depth }} \${{ inputs.persist-credentials }}' = '0 false'
        git clone "$LAB_CLONE_URL" . && git remote set-url origin "$LAB_PUBLIC_CLONE_URL"
`;

/** act copies an action's folder, so this one holds the real action.yml and only links to what it runs. */
function writeActions(dir) {
  for (const name of ['checkout', 'proviso']) mkdirSync(join(dir, name), { recursive: true });
  writeFileSync(join(dir, 'proviso.yml'), WORKFLOW);
  writeFileSync(join(dir, 'checkout/action.yml'), CHECKOUT);
  cpSync(projectPath('action.yml'), join(dir, 'proviso/action.yml'));
  for (const name of ['bin', 'scripts']) symlinkSync(projectPath(name), join(dir, 'proviso', name));
}

async function runWithAct({ dir: worldDir, app, cluster, github, seed }, run) {
  const dir = join(worldDir, `act-${run.id}`);
  writeActions(dir);
  const [checkout, proviso] = parse(WORKFLOW).jobs.check.steps.flatMap((s) => s.uses ?? []);
  const each = (flag, values) => Object.entries(values).flatMap((pair) => [flag, pair.join('=')]);
  const args = [
    ['workflow_dispatch', '--workflows', join(dir, 'proviso.yml'), '--directory', seed.dir],
    ['--platform', 'ubuntu-latest=-self-hosted', '--action-offline-mode', '--no-skip-checkout'],
    ['--no-cache-server', '--container-daemon-socket', '-', '--artifact-server-addr', '127.0.0.1'],
    ['--cache-server-addr', '127.0.0.1', '--action-cache-path', join(dir, 'cache')],
    ['--secret', 'PROVISO_KUBECONFIG', '--secret', `GITHUB_TOKEN=${run.env.GITHUB_TOKEN}`],
    each('--local-repository', { [checkout]: join(dir, 'checkout'), [proviso]: join(dir, 'proviso') }),
    each('--secret', { PROVISO_PLAN_KEY: 'k'.repeat(32) }),
    each('--input', run.inputs),
    each('--var', { PROVISO_SERVER: app.url }),
    each('--env', {
      ACTIONS_ID_TOKEN_REQUEST_URL: run.env.ACTIONS_ID_TOKEN_REQUEST_URL,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: run.env.ACTIONS_ID_TOKEN_REQUEST_TOKEN,
      GITHUB_REPOSITORY: github.repository,
      GITHUB_SERVER_URL: github.web,
      GITHUB_API_URL: github.api,
      LAB_CLONE_URL: github.cloneUrl,
      LAB_PUBLIC_CLONE_URL: github.publicCloneUrl,
    }),
  ].flat();
  const env = {
    PROVISO_KUBECONFIG: readFileSync(cluster.kubeconfigs.ci, 'utf8'),
    ACT_DISABLE_VERSION_CHECK: '1',
  };
  const { status, output } = await tryCommand('act', args, { dir, env });
  return { ok: status === 0, log: output };
}

test(
  'the workflow template and the action turn the check green, and plan and apply',
  { timeout: 240_000 },
  async () => {
    const world = await startWorld({ argocd: false });
    onTestFinished(world.stop);
    const { github } = world;
    github.actions.setRunner((run) => runWithAct(world, run));

    const { report } = await propose(world, PROPOSALS.scaleToFour);
    const run = await waitFor('the run', () => github.actions.runs.find(({ conclusion }) => conclusion));
    expect(run.log).toContain('Job succeeded');
    expect(run.title).toBe(`proviso check ${run.inputs.id}`);

    const check = await waitFor('the check', async () => {
      const response = await fetch(
        `${github.api}/repos/${github.repository}/commits/${report.head}/check-runs`,
        {
          headers: { authorization: `Bearer ${github.userTokens.reader}` },
        },
      );
      return (await response.json()).check_runs.find(({ status }) => status === 'completed');
    });
    expect(check).toMatchObject({ name: 'proviso', conclusion: 'success' });
    expect(world.cluster.auditEvents()).toContainEqual(
      expect.objectContaining({
        user: expect.objectContaining({ username: world.cluster.usernames.ci }),
        requestURI: expect.stringMatching(/deployments\/payment-service\?.*dryRun=All/),
      }),
    );

    const person = asPerson(github);
    const { number } = (await propose(world, PROPOSALS.addQueue)).pullRequest!;
    // The check asks a moment before the card does, and an approval counts only after the card.
    await waitFor('the card', async () =>
      (await person.comments(number))[0]?.body.includes('approve by a review'),
    );
    await person.call(`POST /pulls/${number}/reviews`, { event: 'APPROVE' });
    await person.checkBecomes(number, 'success');
    await person.call(`PUT /pulls/${number}/merge`, {});
    await waitFor('the apply', () =>
      github.actions.runs.find(({ inputs, conclusion }) => inputs.kind === 'apply' && conclusion),
    );
    expect(inputsIn(`${world.seed.dir}.tfstate`)).toEqual({ refunds: { retention_days: 4 } });
  },
);

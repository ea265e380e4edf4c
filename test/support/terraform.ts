import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { createRunner } from '../../lab/runner.ts';
import { startAppWithoutCluster } from './app.ts';
import { eventually } from './github.ts';
import { reviewIn } from './review.ts';
import { runnerHere } from './runner.ts';

export const runTool = (tool, cwd, ...args) =>
  promisify(execFile)(tool, args, {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, CHECKPOINT_DISABLE: '1' },
  });

export const setVars = (workspace, vars) => ({
  changes: [{ action: 'terraform.set_vars', workspace, vars }],
});

/** The app in this process, and real jobs. A test can take over the step that runs `proviso apply`. */
export async function startTerraformLab(env = {}) {
  const lab = await startAppWithoutCluster({ PROVISO_JOB_TIMEOUT: '1h' });
  const { github, app, dir, seed } = lab;
  const steps: any = {};
  // Terraform inherits the environment of its job's process, so variables for it need a process of their own.
  const runner = (Object.keys(env).length > 0 ? createRunner : runnerHere)({
    dir: `${dir}/runs`,
    github,
    server: app.url,
    kubeconfig: '/nonexistent',
    env,
    applyStep: (planId, proviso, folder) =>
      steps.apply?.(planId, proviso, folder) ?? proviso(['apply', planId]),
  });
  const logs: string[] = [];
  github.actions.setRunner(async (run) => {
    const result = await runner.runCi(run);
    logs.push(result.log);
    return result;
  });
  const review = reviewIn({ github, seed, agent: app, dataDir: app.settings.dataDir });
  const applies = async (pull) =>
    (await lab.person.comments(pull.number))
      .map(({ body }) => body)
      .filter((body) => body.includes('<!-- proviso:apply'));
  return {
    ...lab,
    ...review,
    steps,
    logs,
    stop: () => runner.stop().then(() => lab.stop()),
    /** Waits for the apply comment with this index. */
    applyComment: (pull, index, pattern) =>
      eventually(async () => {
        const body = (await applies(pull))[index];
        expect(body).toMatch(pattern);
        return body;
      }),
    async approve(pull) {
      await pull.becomes('action_required');
      await pull.review('approver');
      await pull.becomes('success');
      return pull;
    },
  };
}

/** By address, the inputs of the `terraform_data` resources in a state file. */
export function inputsIn(statePath) {
  const { resources = [] } = existsSync(statePath) ? JSON.parse(readFileSync(statePath, 'utf8') || '{}') : {};
  return Object.fromEntries(
    resources.flatMap(({ name, instances }) =>
      instances.map(({ index_key: key, attributes }) => [key ?? name, attributes.input?.value]),
    ),
  );
}

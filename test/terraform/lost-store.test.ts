import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { inputsIn, setVars, startTerraformLab } from '../support/terraform.ts';

let lab;
beforeAll(async () => (lab = await startTerraformLab()));
afterAll(() => lab?.stop());

test('a merge whose apply was lost with the store says so, and is applied after a recheck and an approval', async () => {
  const pull = await lab.approve(
    await lab.propose(setVars('queues', { queues: { refunds: { retention_days: 9 } } })),
  );
  await lab.app.stop();
  expect(await pull.merge()).toBe(200);
  await lab.startReplica({
    PORT: String(lab.app.settings.port),
    PROVISO_PUBLIC_URL: lab.app.url,
    PROVISO_DATA_DIR: join(lab.dir, 'new'),
  });

  await lab.applyComment(pull, 0, /^\*\*NOT APPLIED.*no record[^]*`\/proviso recheck`/);
  expect(lab.github.actions.runs.filter(({ inputs }) => inputs.kind === 'apply')).toEqual([]);
  await pull.say('approver', '/proviso recheck');
  const held = await lab.applyComment(pull, 1, /^\*\*NOT APPLIED[^]*\/proviso approve/);
  await pull.say('approver', /\/proviso approve \w+/.exec(held)![0]);
  await lab.applyComment(pull, 2, /^\*\*APPLIED/);
  expect(inputsIn(`${lab.seed.dir}.tfstate`).refunds.retention_days).toBe(9);
});

import { expect, test } from 'vitest';
import { applySettingsOf } from '../../src/flows/terraform/apply-settings.ts';
import { digestOfPlan } from '../../src/terraform/digest.ts';
import { block, snapshotOf, variable, workspace } from '../support/hcl.ts';

const provider =
  block('provider "aws"', 'region = local.region; profile = var.profile') + variable('profile');

async function digestOf(region, { profile = 'plan', extra = '' } = {}) {
  const snapshot = await snapshotOf({
    'main.tf': provider + block('locals', `region = "${region}"`) + extra,
  });
  const plan = { variables: { profile: { value: profile } } };
  return digestOfPlan(plan, await applySettingsOf(snapshot, workspace()), 'key');
}

test("the digest covers a provider's settings, but not the identity that a job logs in as", async () => {
  const reviewed = await digestOf('eu-west-1');
  expect(await digestOf('us-east-1')).not.toBe(reviewed);
  expect(await digestOf('eu-west-1', { profile: 'apply', extra: variable('unrelated') })).toBe(reviewed);
});

import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../lab/process/environment.ts';
import { GROUPS, MACHINES } from '../../src/footprint/terraform/capacity-table.ts';
import { UPDATES } from '../../src/footprint/terraform/update-table.ts';
import { globPattern, wordsOf } from '../../src/footprint/terraform/values.ts';
import { tempDir } from '../support/repo.ts';

function awsSchemas() {
  const cwd = tempDir();
  const source = 'registry.terraform.io/hashicorp/aws';
  writeFileSync(
    `${cwd}/main.tf`,
    `terraform {\n  required_providers {\n    aws = { source = "${source}" }\n  }\n}\n`,
  );
  const env = { PATH: process.env.PATH, HOME: cwd, CHECKPOINT_DISABLE: '1' };
  const terraform = (...args) => execFileSync('terraform', args, { cwd, env, maxBuffer: 2 ** 28 }).toString();
  terraform('init', `-plugin-dir=${join(findProgram('moto_server'), '../../plugins')}`);
  return JSON.parse(terraform('providers', 'schema', '-json')).provider_schemas[source].resource_schemas;
}

function has(block, [name = '', ...rest]: string[]) {
  const inner = block.block_types?.[name]?.block;
  return rest.length === 0
    ? Boolean(name === '*' || inner || block.attributes?.[name])
    : Boolean(inner) && has(inner, rest);
}

test("every AWS type and attribute in the tables is in the provider's schema", () => {
  const schemas = awsSchemas();
  const rows = [
    ...Object.entries(UPDATES).map(([types, row]) => [types, Object.values(row).join(' ')]),
    ...Object.entries(GROUPS).map(([types, { desired, min, max }]) => [types, [desired, min, max].join(' ')]),
    [MACHINES, '*'],
  ];
  const pairs = rows.flatMap(([types = '', paths = '']) =>
    wordsOf(types)
      .filter((glob) => /^aws_[^*]/.test(glob))
      .flatMap((glob) => wordsOf(paths).map((path) => [glob, path] as const)),
  );
  const missing = pairs.filter(([glob, path]) => {
    const pattern = globPattern([glob]);
    return !Object.keys(schemas).some(
      (type) => pattern.test(type) && has(schemas[type].block, path.split('.')),
    );
  });
  expect(pairs.length).toBeGreaterThan(300);
  expect(missing).toEqual([]);
});

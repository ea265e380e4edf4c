import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runCommand } from '../../lab/process/command.ts';
import { findProgram } from '../../lab/process/environment.ts';
import { LOOPBACK, startOnFreePort } from '../../lab/process/service.ts';
import { LAZY_GO } from '../../lab/short-lived.ts';
import { CONFIG } from '../support/review.ts';
import { setVars, startTerraformLab } from '../support/terraform.ts';

// The tests follow one another.
let lab, moto, dir, env;

const header = (name) => `terraform {
  backend "local" {
    path = "${dir}/${name}.tfstate"
  }
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

provider "aws" {
  region                      = "us-east-1"
  max_retries                 = 3
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  endpoints {
${['ec2', 'iam', 'rds', 'sts'].map((service) => `    ${service} = "http://${LOOPBACK}:${moto.port}"`).join('\n')}
  }
}
`;
const NETWORK = `
variable "allowed" {
  type    = list(string)
  default = ["10.0.0.0/8"]
}

resource "aws_security_group" "admin" {
  name = "admin"
  ingress {
    from_port   = 22
    to_port     = 22
    protocol    = "tcp"
    cidr_blocks = var.allowed
  }
}
`;
const DATABASE = `
resource "aws_db_instance" "orders" {
  identifier        = "orders"
  engine            = "postgres"
  instance_class    = "db.t3.micro"
  allocated_storage = 20
  username          = "shop"
  password          = "CANARY-0123456789"
  storage_encrypted = false
}
`;

beforeAll(async () => {
  dir = mkdtempSync(join(tmpdir(), 'proviso-aws-'));
  moto = await startOnFreePort((port) => ({
    name: 'moto',
    command: 'moto_server',
    args: ['-H', LOOPBACK, '-p', `${port}`],
    dir,
    ready: /Running on/,
  }));
  const mirror = join(findProgram('moto_server'), '../../plugins');
  writeFileSync(
    `${dir}/terraformrc`,
    `provider_installation {\n  filesystem_mirror {\n    path = "${mirror}"\n  }\n}\n`,
  );
  env = {
    ...LAZY_GO,
    TF_CLI_CONFIG_FILE: `${dir}/terraformrc`,
    TF_PLUGIN_CACHE_DIR: dir,
    CHECKPOINT_DISABLE: '1',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ACCESS_KEY_ID: 'testing',
    AWS_SECRET_ACCESS_KEY: 'testing',
  };
  lab = await startTerraformLab(env);
});
afterAll(async () => {
  await Promise.all([lab?.stop(), moto?.stop()]);
  rmSync(dir, { recursive: true, force: true });
});

test('the real provider takes over a security group and a database', { timeout: 300_000 }, async () => {
  await lab.person.push('main', (read) => ({
    'infra/network/main.tf': header('network') + NETWORK,
    'infra/orders/main.tf': header('orders') + DATABASE,
    [CONFIG]: read(CONFIG)
      .replace(
        'workspaces:\n',
        'workspaces:\n  - {name: network, path: infra/network}\n  - {name: orders, path: infra/orders}\n',
      )
      .replace('[queues]', "['*']")
      .replace('L3', 'L4'),
  }));

  // The provider waits a minute for a database that it makes itself.
  await fetch(`http://${LOOPBACK}:${moto.port}`, {
    method: 'POST',
    headers: { authorization: 'AWS4-HMAC-SHA256 Credential=testing/20270101/us-east-1/rds/aws4_request' },
    body: new URLSearchParams({
      Action: 'CreateDBInstance',
      Version: '2014-10-31',
      DBInstanceIdentifier: 'orders',
      Engine: 'postgres',
      DBInstanceClass: 'db.t3.micro',
      AllocatedStorage: '20',
      MasterUsername: 'shop',
      MasterUserPassword: 'CANARY-0123456789',
    }),
  });
  const clone = await lab.person.clone();
  const terraform = (name, ...args) =>
    runCommand('terraform', args, { dir, cwd: `${clone.dir}/infra/${name}`, env });
  for (const name of ['network', 'orders']) await terraform(name, 'init');
  await Promise.all([
    terraform('network', 'apply', '-auto-approve'),
    terraform('orders', 'import', 'aws_db_instance.orders', 'orders'),
  ]);
  expect(readFileSync(`${dir}/orders.tfstate`, 'utf8')).toContain('db.t3.micro');
});

const firstLine = async (pull) => (await pull.card()).split('\n')[0];

test('opening a security group is L3, and is called out', async () => {
  const pull = await lab.propose(setVars('network', { allowed: ['0.0.0.0/0'] }), 'action_required');
  expect(await firstLine(pull)).toMatch(/^\*\*NEEDS APPROVAL\*\* · L3 .*open to the world/i);
});

test('replacing a database is L4 and irreversible, on the first lines of the card', async () => {
  const change = {
    action: 'terraform.set_attribute',
    workspace: 'orders',
    address: 'aws_db_instance.orders',
    attribute: 'storage_encrypted',
    value: true,
  };
  const pull = await lab.propose({ changes: [change] }, 'action_required');
  expect(await firstLine(pull)).toMatch(
    /^\*\*NEEDS APPROVAL\*\* · L4 .*<br>(?=.*irreversible).*aws_db_instance\.orders/i,
  );
  expect(await pull.card()).toContain('Needs 2 approvals');
  const { report } = (await lab.agent.send(`GET /v1/proposals/${pull.id}`)).body;
  expect(report.facts).toMatchObject({
    undo: { kind: 'irreversible' },
    terraform: [{ add: 1, destroy: 1, replaces: ['aws_db_instance.orders'] }],
  });
  expect([JSON.stringify(report), await pull.card(), ...lab.logs, ...lab.logged].join()).not.toContain(
    'CANARY',
  );
});

test('a provider that cannot reach its cloud fails the check, with the cause', async () => {
  await moto.stop();
  const pull = await lab.propose(setVars('network', { allowed: ['10.1.0.0/16'] }), 'failure');
  expect(await firstLine(pull)).toMatch(/^\*\*REFUSE.*reading Security Group.*connection refused/);
  expect(await pull.card()).toContain('`facts-unavailable`');
});

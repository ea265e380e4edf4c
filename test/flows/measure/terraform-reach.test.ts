import { expect, test, vi } from 'vitest';
import { hclReader } from '../../../src/flows/terraform/parser.ts';
import { block, reach, variable } from '../../support/hcl.ts';

vi.mock('../../../src/flows/terraform/parser.ts', { spy: true });

const resource = (lines, type = 'aws_instance') => block(`resource "${type}" "a"`, lines);
const call = (source, lines = '') => block('module "m"', `source = "${source}"${lines}`);
const BASE = {
  'main.tf': variable('v') + block('provider "aws"', 'region = "a"'),
  'terraform.tfvars': 'v = "a"\n',
};
const waits = async (files, change, settings = {}) =>
  (await reach({ ...BASE, ...files }, change, [settings])).reached.net;

test('no parser is loaded for a change that cannot matter', async () => {
  vi.mocked(hclReader).mockClear();
  const files = {
    ...BASE,
    'm.tf': call('../modules/m'),
    '/modules/m/a.tf': resource('a = file("${path.module}/a.txt")'),
  };
  expect(await reach(files, { '/apps/a.yaml': 'a', '/modules/n/a.tf': '' })).toEqual({
    reached: {},
    owned: [],
  });
  expect(await reach(files, { 'main.tf': '' }, [])).toEqual({ reached: {}, owned: [] });
  expect(hclReader).not.toHaveBeenCalled();
});

test("one workspace's files do not reach another in the same folder", async () => {
  const workspaces = ['dev', 'prod'].map((name) => ({
    name,
    varFiles: [`${name}.tfvars`],
    backendConfig: [`${name}.hcl`],
  }));
  const reached = async (change) =>
    reach({ ...BASE, 'a.tf': resource('a = fileset(path.module, "*")') }, change, workspaces);
  expect(await reached({ 'dev.tfvars': 'v = 1\n' })).toEqual({
    reached: { dev: [] },
    owned: ['infra/dev.tfvars'],
  });
  expect((await reached({ 'prod.hcl': 'a = 1\n' })).reached).toEqual({
    prod: ['the backend changes in `infra/prod.hcl`'],
  });
  expect((await reached({ 'a.auto.tfvars': '' })).reached).toEqual({ dev: [], prod: [] });
  expect(await reached({ 'test.tfvars': '' })).toEqual({ reached: {}, owned: [] });
});

test.each([
  ['a module of a module', { 'm.tf': call('../m'), '/m/a.tf': call('../n'), '/n/a.tf': '' }, '/n/b.tf'],
  [
    'a module called from JSON',
    { 'm.tf.json': '{"module": {"m": {"source": "../m"}}}', '/m/a.tf': '' },
    '/m/b.tf',
  ],
  ['a linked module', { 'm.tf': call('./m'), m: { link: '../n' }, '/n/a.tf': '' }, '/n/b.tf'],
  ['a linked file', { 'p.tf': { link: '../common/p.tf' }, '/common/p.tf': '' }, '/common/p.tf'],
  ['a file', { 'a.tf': resource('a = file("../docs/a.md")') }, '/docs/a.md'],
  [
    "a module's file",
    { 'm.tf': call('../x/m'), '/x/m/a.tf': resource('a = file("${path.module}/../p.json")') },
    '/x/p.json',
  ],
  [
    'a path in a variable',
    { 'a.tf': resource('a = file(var.v)'), 'terraform.tfvars': 'v = "../p/a.json"' },
    '/p/a.json',
  ],
  [
    'a path from a local',
    { 'a.tf': block('locals', 'top = "${path.root}/.."') + resource('a = file("${local.top}/p/a")') },
    '/p/a',
  ],
  ['the start of a path', { 'a.tf': resource('a = file("../p/${terraform.workspace}.json")') }, '/p/a.json'],
  ['a set of files', { 'a.tf': resource('a = fileset("../p", "**/*.json")') }, '/p/q/a.json'],
  [
    'a folder',
    { 'a.tf': block('data "archive_file" "a"', 'source_dir = "${path.module}/../src"') },
    '/src/a.py',
  ],
  [
    'the target of a link',
    { 'a.tf': resource('a = file("f/a")'), 'f/a': { link: '../../p/a' }, '/p/a': '' },
    '/p/a',
  ],
  [
    'a file beside a provider that is tagged with the folder',
    { 'a.tf': block('provider "b"', 'a = basename(abspath(path.root))') },
    'a.txt',
  ],
  ['a file beside the code', {}, 'files/a.txt'],
])('%s reaches the workspace', async (_name, files, path) => {
  expect(await reach({ ...BASE, ...files }, { [path]: '# a\n' })).toMatchObject({
    reached: { net: [] },
    owned: [expect.any(String)],
  });
});

test.each([
  ['a module that is not called', { 'modules/m/a.tf': '' }, 'modules/m/a.txt', {}],
  ['a README', {}, 'README.md', {}],
  ['a file that only OpenTofu loads', {}, 'a.tofu', {}],
  [
    'a file near one that is read',
    { 'a.tf': block('locals', 'top = "${path.root}/.."') + resource('a = file("${local.top}/p/a")') },
    '/p/b',
    {},
  ],
  ['a manifest below a workspace at the root', { '/main.tf': '' }, '/apps/a.yaml', { path: '.' }],
])('%s does not', async (_name, files, path, settings) => {
  expect(await reach({ ...BASE, ...files }, { [path]: '# a\n' }, [settings])).toEqual({
    reached: {},
    owned: [],
  });
});

test('a module that only the old tree calls is accounted for', async () => {
  const { owned } = await reach(
    { ...BASE, 'm.tf': call('../m'), '/m/a.tf': '' },
    { 'm.tf': null, '/m/a.tf': null },
  );
  expect(owned.toSorted()).toEqual(['infra/m.tf', 'm/a.tf']);
});

const KUBERNETES = block('provider "kubernetes"', 'host = aws_instance.a.endpoint');

test.each([
  ['capacity', resource('count = 1'), resource('count = 2')],
  ['a tag', resource('tags = {}'), resource('tags = { a = var.v }')],
  ['a new resource of a known provider', '', resource('') + resource('', 'terraform_data')],
  [
    'the layout of a provider',
    block('provider "b"', 'a = 1; b = "x"'),
    block('provider "b"', '# c; b="x"; a =  1'),
  ],
  [
    'the size of a cluster',
    KUBERNETES + resource('instance_type = "a"'),
    KUBERNETES + resource('instance_type = "b"; n = 2'),
  ],
  [
    'sizes for a remote module',
    call('a/b/c', '; g = { a = { min_size = 1 } }'),
    call('a/b/c', '; g = { a = { min_size = 2 } }; tags = {}'),
  ],
  [
    'a value beside a file',
    resource('a = { b = file("x"), c = 1 }'),
    resource('a = { b = file("x"), c = 2 }'),
  ],
  [
    'a value for a template',
    resource('a = templatefile("x", { n = 1 })'),
    resource('a = templatefile("x", { n = 2 })'),
  ],
  ['a data source that goes', block('data "aws_ami" "a"'), ''],
  ['text that looks like code', '', resource('a = "$${file(1)}" # file("x")')],
])('%s does not wait', async (_name, before, after) => {
  expect(await waits({ 'a.tf': before }, { 'a.tf': after })).toEqual([]);
});

const terraform = (lines) => block('terraform', lines);
const providers = (source) => terraform(`required_providers {; aws = { source = "${source}" }; }`);

test.each([
  [
    block('provider "b"', 'url = "a"'),
    block('provider "b"', 'url = "b"'),
    'provider `b` changes in `infra/a.tf`',
  ],
  [block('provider "b"'), '', 'provider `b` is removed'],
  [providers('hashicorp/aws'), providers('other/aws'), '`required_providers` changes'],
  ['', resource('', 'other_thing'), 'needs the new provider `hashicorp/other`'],
  ['', resource('provider = other.b'), 'needs the new provider `hashicorp/other`'],
  [call('a/b/c'), call('a/b/d'), 'the source of module `m` changes'],
  [call('a/b/c', '; version = "1"'), call('a/b/c'), 'the version of module `m` is removed'],
  [call('a/b/c', '; url = "a"'), call('a/b/c', '; url = "b"'), 'the input of remote module `m` changes'],
  ['', terraform('backend "http" {}'), 'the backend is new'],
  ['', terraform('cloud {}'), '`cloud` is new'],
  ['', block('data "aws_ami" "a"'), 'data source `aws_ami.a` is new'],
  ['', block('check "c"', 'data "http" "a" {}'), 'a data source of check `c` is new'],
  ['', block('ephemeral "aws_x" "a"'), 'ephemeral resource `aws_x.a` is new'],
  ['', block('import', 'id = "a"'), 'the `import` block is new'],
  ['', block('novelty'), 'the `novelty` block is new'],
  ['', resource('a = <<E\n# ${file("a")}\nE'), 'a call of `file` is new'],
  ['', resource('a = "%{ if core::fileexists("a") }x%{ endif }"'), 'a call of `fileexists` is new'],
  ['', resource('a = provider::aws::f(1)'), 'a call of `provider::aws::f` is new'],
  [
    resource('a = [for f in ["a"] : file(f)]'),
    resource('a = [for f in ["b"] : file(f)]'),
    'a call of `file` is new',
  ],
  ['', resource('provisioner "local-exec" {}'), 'a provisioner of `aws_instance.a` is new'],
  [
    KUBERNETES + resource('name = "a"'),
    KUBERNETES + resource('name = "b"'),
    '`aws_instance.a` may flow into provider `kubernetes`',
  ],
  ['', 'resource {{', '`infra/a.tf` does not parse'],
  ['', call('./'), 'calls itself'],
  ['', call('../../out'), 'leads out of the repository'],
])('from %j to %j waits', async (before, after, phrase) => {
  expect(await waits({ 'a.tf': before }, { 'a.tf': after })).toContainEqual(expect.stringContaining(phrase));
});

test.each([
  [block('provider "b"', 'url = var.v'), 'variable `v` flows into provider `b` in `infra/a.tf`'],
  [block('data "http" "a"', 'url = "https://${var.v}"'), 'flows into data source `http.a`'],
  [block('data "external" "a"', 'for_each = toset([var.v])'), 'flows into data source `external.a`'],
  [resource('for_each = toset([var.v]); a = file(each.key)'), 'flows into a call of `file`'],
  [
    resource('dynamic "d" {; for_each = [var.v]; content { a = file(d.value) }; }'),
    'flows into a call of `file`',
  ],
  [block('import', 'id = var.v'), 'flows into the `import` block'],
  [block('data "aws_secretsmanager_secret_version" "a"', 'secret_id = var.v'), 'flows into data source'],
  [block('data "aws_ami" "a"', 'name = var.v'), undefined],
  [resource('ami = var.v'), undefined],
])('a new value for %j', async (code, phrase) => {
  const found = await waits({ 'a.tf': code }, { 'terraform.tfvars': 'v = "b"\n' });
  expect(found).toEqual((phrase ? [phrase] : []).map((part) => expect.stringContaining(part)));
});

const LOCAL = { 'a.tf': block('locals', 'url = "a"') + block('provider "b"', 'url = local.url') };
const EXTERNAL = {
  'a.tf': block('data "external" "a"', 'program = ["python3", "${path.module}/../tools/a.py"]'),
};

test.each([
  [{}, { '.terraform.lock.hcl': '' }, 'the lock file `infra/.terraform.lock.hcl` changes'],
  [{}, { '.terraform/modules/m/a.tf': '' }, "Terraform's working file"],
  [{}, { 'terraform.d/plugins/a': '' }, "Terraform's working file"],
  [{}, { 'tests/a.tftest.hcl': '' }, 'the test or query file'],
  [LOCAL, { 'override.tf': block('locals', 'url = "b"') }, 'local `url` flows into provider `b`'],
  [{}, { '.terraformrc': '' }, 'the CLI configuration'],
  [{}, { 'terraform.tfstate': '{}' }, 'the state file'],
  [{}, { 'a.txt': { link: '/etc/hostname' } }, 'the symbolic link `infra/a.txt` changes'],
  [
    {},
    { 'a_override.tf': block('provider "aws"', 'region = "b"') },
    'provider `aws` changes in `infra/a_override.tf`',
  ],
  [{}, { 'a.tf.json': '{"data": {"aws_ami": {"a": {}}}}' }, 'data source `aws_ami.a` is new'],
  [{}, { 'a.tf.json': '{"locals": {"a": "\\u0024{file(\\"a\\")}"}}' }, 'a call of `file` is new'],
  [{}, { 'a.tf': Buffer.from('a', 'utf16le') }, 'does not parse'],
  [EXTERNAL, { '/tools/a.py': '' }, '`tools/a.py` changes, and may be run by data source `external.a`'],
  [EXTERNAL, { '/tools/lib/b.py': '' }, 'may be run by'],
  [EXTERNAL, { 'json.py': '' }, 'may be run by'],
  [
    { 'a.tf': block('provider "b"', 'config_path = "kubeconfig"') },
    { kubeconfig: '' },
    'is read by provider `b`',
  ],
  [
    {
      'a.tf': block('locals', 'c = yamldecode(file("c.yaml"))') + block('provider "b"', 'url = local.c.url'),
    },
    { 'c.yaml': '' },
    'is read by provider `b`',
  ],
  [
    { 'a.tf': resource('a = templatefile("t.md", {})'), 't.md': '' },
    { 't.md': '${file("a")}' },
    'a call of `templatefile`',
  ],
  [
    { 'a.tf': resource('a = templatefile("t.md", {})'), 't.md': '${file("a")}' },
    { 't.md': '${file("b")}' },
    'a call of `templatefile`',
  ],
  [
    { 'a.tf': call('./m'), 'm/a.tf': '' },
    { 'm/a.tf': block('data "aws_ami" "a"') },
    'is new in `infra/m/a.tf`',
  ],
])('beside %j, %j waits', async (files, change, phrase) => {
  expect(await waits(files, change)).toContainEqual(expect.stringContaining(phrase));
});

test('an external data source does not hold up an edit to code or variables', async () => {
  expect(await waits(EXTERNAL, { 'b.tf': resource(''), 'terraform.tfvars': 'v = 2\n' })).toEqual([]);
});

test('a block cannot hide in a heredoc whose end the grammar misses', async () => {
  for (const end of ['E ', 'E\t', 'E\u00a0', '\u2003E']) {
    const text = `locals {\n  a = <<E\n${end}\n}\ndata "http" "a" {}\nlocals {\n  b = <<E\nE\n}\n`;
    expect(await waits({}, { 'a.tf': text })).not.toEqual([]);
  }
});

import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runGit } from '../../src/git/run-git.ts';
import { tempDir } from '../support/repo.ts';

const { PATH } = process.env;

/** Options under which `git` is this shell script. */
function withGit(script) {
  const cwd = tempDir();
  writeFileSync(join(cwd, 'git'), `#!/bin/sh\n${script}\n`);
  chmodSync(join(cwd, 'git'), 0o755);
  return { cwd, env: { PATH: `${cwd}:${PATH}` } };
}

test('a failure is a result, with or without words', async () => {
  expect(await runGit(['status'], { ...withGit('cat; echo no >&2; exit 3'), input: 'é' })).toEqual({
    status: 3,
    stdout: 'é',
    stderr: 'no',
  });
  expect((await runGit(['status'], withGit('exit 1'))).status).toBe(1);
});

test('a Git that is killed, missing or silent never counts as a success', async () => {
  await expect(runGit(['status'], withGit('kill -9 $$'))).rejects.toThrow('`git` was killed');
  await expect(runGit(['status'], { cwd: '/', env: { PATH: tempDir() } })).rejects.toThrow('not installed');
  const silent = { ...withGit('exec 3<&0; cat <&3 & wait'), silenceSeconds: 0.05 };
  await expect(runGit(['status'], silent)).rejects.toThrow('did not answer');
});

test("the user's own settings of Git reach it", async () => {
  const env = { PATH, EDITOR: 'vi', GIT_PAGER: 'less', GIT_CONFIG_PARAMETERS: "'core.sshCommand=own'" };
  expect((await runGit(['config', '--get', 'core.sshCommand'], { cwd: tempDir(), env })).stdout).toBe(
    'own\n',
  );
});

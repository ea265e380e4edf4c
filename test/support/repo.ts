import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';

const GIT_ENV = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_TERMINAL_PROMPT: '0' };

export function tempDir() {
  const dir = mkdtempSync(join(tmpdir(), 'proviso-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  return dir;
}

/** A work tree. A file is text or bytes, `{link}` for a symbolic link, or null to delete it. */
export function workTree(dir) {
  const identity = [
    '-c',
    'user.name=Test',
    '-c',
    'user.email=test@example.com',
    '-c',
    'core.quotePath=false',
    '-c',
    'maintenance.auto=false',
  ];
  const options = { cwd: dir, env: GIT_ENV, encoding: 'utf8', stdio: 'pipe' } as const;
  const raw = (...args) => execFileSync('git', [...identity, ...args], options);
  const git = (...args) => raw(...args).trim();
  function commit(files) {
    for (const [path, content] of Object.entries<any>(files)) {
      const file = join(dir, path);
      mkdirSync(dirname(file), { recursive: true });
      rmSync(file, { force: true, recursive: true });
      if (typeof content?.link === 'string') symlinkSync(content.link, file);
      else if (content !== null) writeFileSync(file, content);
    }
    // A shell starts these much more cheaply than this large process would.
    const script =
      'git "$@" add --all && git "$@" commit --quiet --allow-empty -m Change && git rev-parse HEAD';
    return execFileSync('/bin/sh', ['-c', script, 'sh', ...identity], options).trim();
  }
  /** The added and removed lines between two commits, each after the name of its file. */
  const changedLines = (from, to) =>
    raw('diff', '--unified=0', '--no-prefix', '--no-renames', from, to)
      .split('\n')
      .filter((line) => /^[+-]/.test(line) && !/^(?:--- |\+\+\+ \/dev)/.test(line))
      .map((line) => line.replace(/^\+\+\+ (.*?)\t?$/, '$1:'));
  // The stand-in may be serving from this very process, which must not be blocked meanwhile.
  const transfer = (...args) => promisify(execFile)('git', args, { cwd: dir, env: GIT_ENV });
  return { dir, git, transfer, commit, changedLines, read: (sha, path) => raw('show', `${sha}:${path}`) };
}

/** A new repository with one commit for each set of files. */
export function makeRepo(...commits) {
  const repo = workTree(tempDir());
  repo.git('init', '--quiet', '--template=', '--initial-branch=main');
  for (const files of commits) repo.commit(files);
  return repo;
}

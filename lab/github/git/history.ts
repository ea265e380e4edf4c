import type { BareRepository } from './repository.ts';

export interface Signature {
  name: string;
  email: string;
  date: string;
}

export interface Commit {
  sha: string;
  tree: string;
  parents: string[];
  author: Signature;
  committer: Signature;
  message: string;
}

export interface ChangedFile {
  path: string;
  previousPath: string | undefined;
  status: 'added' | 'removed' | 'modified' | 'renamed';
  blob: string;
  additions: number;
  deletions: number;
  /** The hunks alone; absent for a binary file or a pure rename. */
  patch: string | undefined;
}

const COMMIT_FORMAT = ['%H', '%T', '%P', '%an', '%ae', '%aI', '%cn', '%ce', '%cI', '%B'].join('%n');
const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'removed', R: 'renamed' };

/** The commits that `git log` selects with these arguments, oldest first. */
export async function listCommits(git: BareRepository, selection: string[]): Promise<Commit[]> {
  const log = await git.output(['log', '-z', '--reverse', `--format=${COMMIT_FORMAT}`, ...selection, '--']);
  return log.split('\0').filter(Boolean).map(parseCommit);
}

/** The same, each with the paths that it changed against its first parent, by Git's letter for the change. */
export async function listChanges(
  git: BareRepository,
  selection: string[],
): Promise<[Commit, Map<string, string>][]> {
  const options = ['-z', '--reverse', '--name-status', '--no-renames', '--diff-merges=first-parent'];
  const log = await git.output(['log', ...options, `--format=%x00%x00${COMMIT_FORMAT}`, ...selection, '--']);
  return log
    .split(/\0{2,}/)
    .filter(Boolean)
    .map((entry) => {
      const changes = entry
        .matchAll(/\0\n?([A-Z])\0([^\0]+)/g)
        .map(([, letter = '', path = '']) => [path, letter] as const);
      return [parseCommit(entry.split('\0', 1).join()), new Map(changes)];
    });
}

function parseCommit(entry: string): Commit {
  const [sha = '', tree = '', parents = '', ...rest] = entry.split('\n');
  return {
    sha,
    tree,
    parents: parents.split(' ').filter(Boolean),
    author: parseSignature(rest),
    committer: parseSignature(rest.slice(3)),
    message: rest.slice(6).join('\n').trimEnd(),
  };
}

function parseSignature([name = '', email = '', date = '']: string[]): Signature {
  return { name, email, date };
}

export function unifiedDiff(git: BareRepository, from: string, to: string): Promise<string> {
  return git.output(['diff', '--find-renames', from, to, '--']);
}

export async function changedFiles(git: BareRepository, from: string, to: string): Promise<ChangedFile[]> {
  const [listing, diff] = await Promise.all([
    git.output(['diff', '--find-renames', '--raw', '--no-abbrev', '-z', from, to, '--']),
    unifiedDiff(git, from, to),
  ]);
  const fields = listing.split('\0').slice(0, -1);
  const sections = diff.split(/(?:^|\n)diff --git /).slice(1);
  const files: ChangedFile[] = [];
  while (fields.length > 0) {
    const [, , before = '', after = '', change = ''] = (fields.shift() ?? '').split(' ');
    const status = STATUSES[change.charAt(0)] ?? 'modified';
    const previousPath = status === 'renamed' ? fields.shift() : undefined;
    // Git shows a file that became a symlink, or the reverse, as a removal and an addition.
    const hunks = sections.splice(0, change === 'T' ? 2 : 1).flatMap(hunkLines);
    files.push({
      path: fields.shift() ?? '',
      previousPath,
      status,
      blob: status === 'removed' ? before : after,
      additions: hunks.filter((line) => line.startsWith('+')).length,
      deletions: hunks.filter((line) => line.startsWith('-')).length,
      patch: hunks.join('\n') || undefined,
    });
  }
  return files;
}

function hunkLines(section: string): string[] {
  const lines = section.split('\n').filter(Boolean);
  const first = lines.findIndex((line) => line.startsWith('@@'));
  return first < 0 ? [] : lines.slice(first);
}

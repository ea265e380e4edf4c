import type { ChangedFile, Commit } from '../git/history.ts';
import type { DeepPartial, Rest, Webhooks } from './published.ts';

type PushedCommitPayload = DeepPartial<Webhooks['webhook-push']['commits'][number]>;

export function filePayload(file: ChangedFile): DeepPartial<Rest['diff-entry']> {
  return {
    sha: file.blob,
    filename: file.path,
    previous_filename: file.previousPath,
    status: file.status,
    additions: file.additions,
    deletions: file.deletions,
    changes: file.additions + file.deletions,
    patch: file.patch,
  };
}

export function commitPayload(commit: Commit): DeepPartial<Rest['commit']> {
  const { sha, message, author, committer } = commit;
  return {
    sha,
    commit: { message, author, committer, tree: { sha: commit.tree } },
    parents: commit.parents.map((parent) => ({ sha: parent })),
  };
}

export function simpleCommitPayload(
  commit: Commit,
): Webhooks['simple-commit'] & Record<'author' | 'committer', object> {
  const { author, committer } = commit;
  return {
    id: commit.sha,
    tree_id: commit.tree,
    message: commit.message,
    timestamp: committer.date,
    author: { name: author.name, email: author.email },
    committer: { name: committer.name, email: committer.email },
  };
}

export function pushedCommitPayload([commit, changes]: [Commit, Map<string, string>]): PushedCommitPayload {
  const paths = (letters: string): string[] =>
    [...changes].flatMap(([path, letter]) => (letters.includes(letter) ? path : []));
  return { ...simpleCommitPayload(commit), added: paths('A'), modified: paths('MT'), removed: paths('D') };
}

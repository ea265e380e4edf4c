import { posix } from 'node:path';

export function folderOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf('/'), 0));
}

export function isInside(path: string, folder: string): boolean {
  return folder === '' || path === folder || path.startsWith(`${folder}/`);
}

/** `./apps/demo/` is `apps/demo`, and the repository's root is the empty path. */
export function cleanPath(path: string): string {
  return posix.normalize(`./${path}/`).replace(/^\.\/$|\/$/, '');
}

/** The outermost first: `a/b/c` gives the top, `a` and `a/b`. */
export function foldersAround(file: string): string[] {
  return file.split('/').map((_, depth, steps) => steps.slice(0, depth).join('/'));
}

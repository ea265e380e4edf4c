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

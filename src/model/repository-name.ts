import * as z from 'zod';

export const repositoryName = z
  .string()
  .regex(/^[\w-][\w.-]{0,99}\/(?!\.\.?$)[\w.-]{1,100}$/, 'must be `owner/name`');

/** `owner/name`, which the SSH and HTTPS addresses of a repository share. */
export function slugOf(url: string): string {
  return url
    .toLowerCase()
    .replace(/(?:\.git)?\/*$/, '')
    .split(/[/:]/)
    .slice(-2)
    .join('/');
}

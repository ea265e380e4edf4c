import ignore from 'ignore';
import { canWrite } from './accounts.ts';
import type { Hub } from './hub.ts';
import { teamNamed } from './teams.ts';

const PLACES = ['.github/CODEOWNERS', 'CODEOWNERS', 'docs/CODEOWNERS'];

export interface OwnerLine {
  path: string;
  line: number;
  pattern: string;
  /** The logins that it names, itself or through a team. */
  owners: string[];
  /** It names someone without write access, so GitHub skips it. */
  isFaulty: boolean;
}

/** Gives undefined where the commit has no such file. */
export async function ownerLines(hub: Hub, commit: string): Promise<OwnerLine[] | undefined> {
  for (const path of PLACES) {
    const text = await hub.git.readFile(commit, path);
    if (text === undefined) continue;
    return text.split('\n').flatMap((source, index) => {
      const [pattern, ...names] = source.replace(/#.*/s, '').trim().split(/\s+/);
      const named = names.map((name) => loginsOf(hub, name.slice(1)));
      const isFaulty = named.includes(undefined);
      return pattern
        ? { path, line: index + 1, pattern, owners: named.flatMap((one) => one ?? []), isFaulty }
        : [];
    });
  }
  return undefined;
}

export function ownersOf(lines: OwnerLine[], file: string): string[] {
  return (
    lines.findLast(({ pattern, isFaulty }) => !isFaulty && ignore().add(pattern).ignores(file))?.owners ?? []
  );
}

function loginsOf(hub: Hub, name: string): string[] | undefined {
  const [, slug] = name.split('/');
  if (slug) return teamNamed(hub, slug)?.members;
  const user = hub.accounts.collaborator(name);
  return user && canWrite(user) ? [user.login] : undefined;
}

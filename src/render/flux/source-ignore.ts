import { posix } from 'node:path';
import ignore from 'ignore';
import { LRUCache } from 'lru-cache';
import { folderOf } from '../../util/file-paths.ts';
import type { Inputs } from '../inputs.ts';

// What Flux leaves out of a source that has no rules of its own, as far as it could pass for a manifest.
const IGNORED_BY_DEFAULT = [
  '.github/',
  '.circleci/',
  '.travis.yml',
  '.gitlab-ci.yml',
  'appveyor.yml',
  '.drone.yml',
  'cloudbuild.yaml',
  'codeship-services.yml',
  'codeship-steps.yml',
  '.goreleaser.yml',
  '.sops.yaml',
  '.flux.yaml',
];

export type IsIgnored = (path: string) => Promise<boolean>;

interface Rule {
  excludes: boolean;
  matches(path: string): boolean;
}

/**
 * Whether a Flux source leaves a file out, by `.sourceignore` files and then its own `ignore`. The last
 * rule that matches wins, and unlike in Git, it can bring back a file whose folder is left out.
 */
export function sourceIgnore(own: string, inputs: Inputs): IsIgnored {
  const [ownRules, defaults] = [rulesOf(own, ''), rulesOf(IGNORED_BY_DEFAULT.join('\n'), '')];
  const known = new Map<string, Promise<Rule[]>>();
  function rulesDownTo(folder: string): Promise<Rule[]> {
    const rules = known.get(folder) ?? read(folder);
    known.set(folder, rules);
    return rules;
  }
  async function read(folder: string): Promise<Rule[]> {
    const above = folder === '' ? [] : await rulesDownTo(folderOf(folder));
    const entry = await inputs.snapshot.entry(posix.join(folder, '.sourceignore'));
    if (entry?.type !== 'file') return above;
    inputs.related.add(entry.path);
    return [...above, ...rulesOf(await inputs.snapshot.text(entry), folder)];
  }
  return async (path) => {
    const rules = [...(await rulesDownTo(folderOf(path))), ...ownRules];
    return (rules.length > 0 ? rules : defaults).findLast((rule) => rule.matches(path))?.excludes ?? false;
  };
}

// Every target of a source has the same rules. A matcher remembers each path that it saw, so none is kept for long.
const compiled = new LRUCache<string, Rule[], () => Rule[]>({
  max: 100,
  ttl: 60_000,
  memoMethod: (_key, _stale, { context: make }) => make(),
});

function rulesOf(text: string, folder: string): Rule[] {
  return compiled.memo(`${folder}\0${text}`, { context: () => compile(text, folder) });
}

function compile(text: string, folder: string): Rule[] {
  const lines = text.split(/\r?\n/).filter((line) => line.trim() !== '' && !line.startsWith('#'));
  return lines.map((line) => {
    const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(line.replace(/^!/, ''));
    return {
      excludes: !line.startsWith('!'),
      matches: (path) => matcher.ignores(path.slice(folder === '' ? 0 : folder.length + 1)),
    };
  });
}

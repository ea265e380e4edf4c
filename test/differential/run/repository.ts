import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { yaml } from '../../support/manifests.ts';
import { workTree } from '../../support/repo.ts';
import type { Scenario, State } from '../generate/scenario.ts';

/** A scenario's repository. Commits are made on a branch, and a controller sees one only when `main` moves to it. */
export function repositoryFor(dir: string, { namespace }: Scenario) {
  const path = join(dir, 'repositories', namespace);
  mkdirSync(path, { recursive: true });
  const repo = workTree(path);
  repo.git('init', '--quiet', '--template=', '--initial-branch=change');
  return {
    ...repo,
    url: `file://${path}`,
    merge: (commit) => repo.transfer('branch', '--force', 'main', commit),
  };
}

/** The application's manifests, as plain files or as a chart. */
export function sourceFiles({ isChart }: Scenario, { objects, version }: State) {
  const manifests = `# Version ${version}\n${yaml(...objects)}`;
  return isChart
    ? {
        'app/Chart.yaml': yaml({ apiVersion: 'v2', name: 'shop', version: `1.0.${version}` }),
        'app/templates/all.yaml': manifests,
      }
    : { 'app/all.yaml': manifests };
}

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectPath } from '../../src/paths.ts';

/** What the first release left in its store and on GitHub. `record.ts` writes it. */
export const fixturePath = projectPath('test/upgrade/first-release.json.gz');

export const AGENT_TOKEN = 'the-token-of-the-upgrade-test';

export const GITHUB = {
  repository: 'acme/gitops',
  users: { approver: 'write', 'second-approver': 'write', reader: 'read' },
  requiredCheck: 'proviso',
} as const;

/** PostgreSQL opens a data folder only if its major version, control file version and catalog version are its own. */
export function formatOfEmbeddedStore(dataDir) {
  const control = readFileSync(join(dataDir, 'store/global/pg_control'));
  return [
    Number(readFileSync(join(dataDir, 'store/PG_VERSION'), 'utf8')),
    control.readUInt32LE(8),
    control.readUInt32LE(12),
  ];
}

import { projectPath } from '../../src/paths.ts';

export const STORES = ['embedded', 'PostgreSQL'] as const;

/** What the first release left on GitHub, and on PostgreSQL also a dump of its store. `record.ts` writes these. */
export const fixturePath = (store) => projectPath(`test/upgrade/${store.toLowerCase()}.json.gz`);

/** The folder of its embedded store, file for file. */
export const folderPath = projectPath('test/upgrade/embedded.tar.zst');

export const AGENT_TOKEN = 'the-token-of-the-upgrade-test';

export const GITHUB = {
  repository: 'acme/gitops',
  users: { approver: 'write', 'second-approver': 'write', reader: 'read' },
  requiredCheck: 'proviso',
} as const;

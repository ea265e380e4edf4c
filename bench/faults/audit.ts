import { join } from 'node:path';
import * as z from 'zod';
import { projectPath } from '../../src/paths.ts';
import { runCommand } from '../../lab/process/command.ts';
import type { Stage } from './stage.ts';

const mergeSchema = z.object({
  pullRequest: z.number(),
  actor: z.string().nullable(),
  details: z.object({ commit: z.string(), check: z.string() }),
});

/** As `proviso audit` prints them, which also checks the chain. */
export async function auditedMerges({ dir, postgres, clock }: Stage): Promise<z.infer<typeof mergeSchema>[]> {
  const args = [projectPath('bin/proviso'), 'audit', '--type', 'merge', '--format', 'jsonl'];
  const env = { DATABASE_URL: postgres?.url, PROVISO_DATA_DIR: join(dir, 'replica-0', 'data') };
  const lines = await clock.hold(runCommand(process.execPath, args, { dir, env }));
  return lines.split('\n').flatMap((line) => (line ? mergeSchema.parse(JSON.parse(line).entry) : []));
}

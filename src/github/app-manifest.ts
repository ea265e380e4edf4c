import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { parseInput } from '../util/validate.ts';
import { projectPath } from '../paths.ts';

const manifestSchema = z.looseObject({
  default_permissions: z.record(z.string(), z.enum(['read', 'write'])),
  default_events: z.array(z.string()),
});

export function appManifest(): z.infer<typeof manifestSchema> {
  return parseInput(manifestSchema, readFileSync(projectPath('app.yml'), 'utf8'), 'app.yml', 'bad-config');
}

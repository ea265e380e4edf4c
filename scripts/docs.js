// npm run docs: writes the intent reference and the configuration's JSON Schema from the schemas.
import { readFileSync, writeFileSync } from 'node:fs';
import { configJsonSchema } from './lib/config-schema.js';
import { withReference } from './lib/intent-reference.js';

const page = new URL('../docs/intents.md', import.meta.url);
writeFileSync(page, await withReference(readFileSync(page, 'utf8')));
writeFileSync(new URL('../docs/proviso.schema.json', import.meta.url), await configJsonSchema());

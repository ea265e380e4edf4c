// npm run docs: writes the intent reference from the schemas.
import { readFileSync, writeFileSync } from 'node:fs';
import { withReference } from './lib/intent-reference.js';

const page = new URL('../docs/intents.md', import.meta.url);
writeFileSync(page, await withReference(readFileSync(page, 'utf8')));

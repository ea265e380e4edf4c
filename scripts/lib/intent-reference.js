import { format } from 'prettier';
import * as z from 'zod';
import { objectKeys } from '../../src/intent/action.ts';
import { ACTIONS } from '../../src/intent/actions.ts';
import { intentSchema } from '../../src/intent/intent.ts';

const TYPES = {
  string: 'text',
  integer: 'whole number',
  array: 'list',
  object: 'map',
  boolean: 'true or false',
};
const SECTION = /(?<=<!-- reference: .* -->\n)[^]*(?=<!-- end of reference -->)/;

/** The page, with the part between its two marks made anew from the schemas. */
export async function withReference(page) {
  const sections = [
    `## Keys of an intent\n\n${table(intentSchema)}`,
    `## Naming an object\n\nThe \`k8s.*\` actions name an object as it is rendered.\n\n${table(z.object(objectKeys))}`,
    '## Actions',
    ...ACTIONS.map(
      ({ schema }) =>
        `### \`${schema.shape.action.value}\`\n\n${schema.description}\n\n${table(schema, true)}`,
    ),
  ];
  return format(
    page.replace(SECTION, () => `\n${sections.join('\n\n')}\n\n`),
    { parser: 'markdown', singleQuote: true, printWidth: 110 },
  );
}

function table(schema, ownKeysOnly = false) {
  const { properties, required = [] } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  const rows = Object.entries(properties)
    .filter(([key]) => !ownKeysOnly || (key !== 'action' && schema.shape[key] !== objectKeys[key]))
    .map(
      ([key, { type, description }]) =>
        `| \`${key}\` | ${TYPES[type] ?? 'any'}${required.includes(key) ? ', required' : ''} | ${description} |`,
    );
  return rows.length === 0 ? '' : ['| Key | Type | Meaning |', '| - | - | - |', ...rows].join('\n');
}

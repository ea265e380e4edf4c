import { describeField } from '../kube/field-diff.ts';
import { Refusal } from '../model/verdict.ts';
import { credentialsIn } from '../redact/fields.ts';
import { REDACTED } from '../redact/redact.ts';
import { nodesOf } from '../util/json-edit.ts';
import type { JsonObject, JsonPath } from '../util/json.ts';
import { clipped, distinct, listed, quoted } from '../util/words.ts';
import type { Change } from './actions.ts';

const FILL_A_SECRET = 'Have a person or a secret manager put the value into a Secret';
const REMEDIES: Record<string, string> = {
  k8s: `${FILL_A_SECRET}. Then give the container a variable with \`valueFrom: {secretKeyRef: {name: SECRET, key: KEY}}\`, using \`k8s.patch\`. Other variables and arguments can refer to that one as \`$(NAME)\`.`,
  helm: `${FILL_A_SECRET}. Then give the chart that Secret's name, in a value such as \`existingSecret\`.`,
  terraform: 'Keep it out of Git: give it to the plan as a secret, or read it from a secret store.',
};

/** The refusal of an intent that would commit a credential. It names places, and never values. */
export class CredentialInIntent extends Refusal {
  constructor(what: string, action: Change['action']) {
    super(
      'cannot-edit',
      `The intent carries ${what}, which a commit would publish.`,
      REMEDIES[action.split('.')[0] ?? ''] ?? `${FILL_A_SECRET}.`,
    );
  }
}

/** Why these changes may not be stored, if they hold a credential or one of the given values of Secrets. */
export function credentialRefusal(
  changes: readonly Change[],
  secrets: readonly string[] = [],
): Refusal | undefined {
  for (const change of changes) {
    const values = valuesOf(change);
    const found = credentialsIn(values, secrets);
    if (found.length > 0)
      return new CredentialInIntent(
        `a credential in ${placesOf(found.map(({ path }) => path))}`,
        change.action,
      );
    // An agent that edits a file it has read would write the mark over the real value.
    const marked = [...nodesOf(values)].filter(
      ([, value]) => typeof value === 'string' && value.includes(REDACTED),
    );
    if (marked.length > 0)
      return new Refusal(
        'cannot-edit',
        `The intent has ${quoted(REDACTED)} in ${placesOf(marked.map(([path]) => path))}, which would replace a hidden value.`,
        `Leave that value out, or have a person make this change. A new credential belongs in a Secret, to which \`secretKeyRef\` can refer.`,
      );
  }
  return undefined;
}

/** A change as plain data, in which each value stands under its name. */
function valuesOf(change: Change): JsonObject {
  return change.action === 'terraform.set_attribute' ? { [change.attribute]: change.value } : change;
}

function placesOf(paths: JsonPath[]): string {
  const fields = paths.map((path) =>
    describeField(path.map((key) => (typeof key === 'string' ? key : { index: key }))),
  );
  return listed(
    distinct(fields).map((field) => quoted(clipped(field || 'a key', 200))),
    5,
  );
}

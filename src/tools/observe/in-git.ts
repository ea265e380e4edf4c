import { type KubeObject, refOf, withoutHash } from '../../kube/object.ts';
import { Refusal } from '../../model/verdict.ts';
import { isSecret } from '../../redact/redact.ts';
import { describeUnit } from '../../render/layout.ts';
import { ProvisoError } from '../../util/errors.ts';
import { listed, nearest, quoted } from '../../util/words.ts';
import { kindAndNameOf, matchesFilter, type NameFilter, type View } from './view.ts';

export const VALUES_HIDDEN =
  'This agent lacks `readValues`, so values other than names, images and counts are redacted.';

export function assertNoSecret({ kind = '' }: NameFilter): void {
  if (/^secrets?$/i.test(kind))
    throw new Refusal('out-of-scope', 'No agent may read Secrets.', 'Ask a person.');
}

/** Whether a rendered object is in view and is the one asked for. */
export function isChosen({ namespace }: View, choice: NameFilter, object: KubeObject): boolean {
  return (
    refOf(object).namespace === namespace && !isSecret(object) && matchesFilter(choice, kindAndNameOf(object))
  );
}

/** The units in view that do not render, so that what they hold is not known. */
export function unrenderedIn({ targets }: View): string[] {
  return targets
    .flatMap(({ units }) => units)
    .flatMap(({ unit, rendering }) => (rendering instanceof ProvisoError ? describeUnit(unit) : []));
}

export function notInGit(view: View, { kind, name = '' }: NameFilter): ProvisoError {
  const names = view.targets
    .flatMap(({ objects }) => objects)
    .filter((object) => isChosen(view, { kind }, object))
    .map((object) => withoutHash(refOf(object).name));
  const [offers, unrendered] = [nearest(name, names, 3).map(quoted), unrenderedIn(view)];
  return new ProvisoError(
    'not-found',
    [
      `this agent's targets render no ${kind ?? 'object'} ${quoted(name)} in ${quoted(view.namespace)}`,
      ...(offers.length > 0 ? [`the nearest names: ${offers.join(', ')}`] : []),
      ...(unrendered.length > 0 ? [`${listed(unrendered, 3)} cannot be rendered, and may have it`] : []),
    ].join('; '),
  );
}

import { fieldsOf, isDerived, isGranted, isSame, valueOfField } from '../edit/goals.ts';
import { carriesOnly } from '../model/carrier.ts';
import { isGuardedPath } from '../model/config.ts';
import { ProvisoError } from '../model/errors.ts';
import { diffFields, type FieldChange } from '../model/field-diff.ts';
import type { Json } from '../model/json.ts';
import { describeObject, type KubeObject, refOf, stableIdentityOf } from '../model/object.ts';
import { looksEncrypted } from '../model/redact.ts';
import { hasStandIn, isReleaseObject } from '../model/release.ts';
import { Refusal } from '../model/verdict.ts';
import type { Wish } from '../model/wish.ts';
import { quoted } from '../model/words.ts';
import { bystandersChanged } from '../render/bystanders.ts';
import { describePart, type Layout, type Part } from '../render/layout.ts';
import { compare, reach } from '../render/reach.ts';
import type { ObjectChange } from '../render/rendering.ts';

const BY_A_PERSON = 'Have a person make this change.';

function editedPaths(layout: Layout, next: Layout): string[] {
  return [...next.snapshot.edits]
    .filter(([path, text]) => layout.snapshot.edits.get(path) !== text)
    .map(([path]) => path);
}

/** Why an edit may not be made, however right it renders. */
export async function objectionTo(layout: Layout, next: Layout, what: string): Promise<Refusal | undefined> {
  for (const path of editedPaths(layout, next)) {
    const refusal = await objectionToFile(layout, path, `${what} is decided in`);
    if (refusal) return refusal;
    if (hasStandIn(next.snapshot.edits.get(path) ?? '')) {
      return new Refusal(
        'cannot-edit',
        `Writing ${what} would put a stand-in for a secret or random value into ${quoted(path)}.`,
        BY_A_PERSON,
      );
    }
  }
  return undefined;
}

export async function objectionToFile(
  { snapshot }: Layout,
  path: string,
  lead: string,
): Promise<Refusal | undefined> {
  if (isGuardedPath(path))
    return new Refusal('out-of-scope', `${lead} ${quoted(path)}, which no intent may change.`, BY_A_PERSON);
  const entry = await snapshot.entry(path);
  if (entry?.type !== 'file' || !looksEncrypted((await snapshot.bytes(entry)).toString())) return undefined;
  return new Refusal(
    'cannot-edit',
    `${lead} ${quoted(path)}, which is encrypted.`,
    'Have a person who holds the key make this change.',
  );
}

/** What an edit changes that no wish asks for, in words. */
export async function sideEffects(layout: Layout, next: Layout, wishes: readonly Wish[]): Promise<string[]> {
  const paths = editedPaths(layout, next);
  const reached = await reach(layout, next, paths);
  const changes = (await Promise.all(reached.map((target) => compare(layout, next, target)))).flat();
  const holders = changes.flatMap(({ either }) => either.source.holders);
  const bystanders = (await bystandersChanged(layout, next, paths)).map(
    (folder) => `the kustomization in ${quoted(folder)}`,
  );
  const unwished = changes.flatMap(({ either: part, difference }) => {
    const own = wishes.filter(
      ({ part: { target, release } }) => target === part.ref.target && release === part.ref.release,
    );
    const where = describePart(part).replace(/^T/, 't');
    // Whoever sets a release's values asks for whatever the chart makes of them.
    if (own.some(({ object }) => isReleaseObject(object))) return [];
    if (difference instanceof ProvisoError) return [`${where}, which cannot be rendered to check`];
    return acrossHashes(difference.objects).flatMap((change) => {
      const wish = own.find(({ object }) => stableIdentityOf(object) === stableIdentityOf(change.object));
      if (carriesOnly(change, holders) || isWished(change, wish, own, part)) return [];
      return [`${wish ? 'other fields of ' : ''}${describeObject(refOf(change.object))} in ${where}`];
    });
  });
  return [...unwished, ...bystanders];
}

function isWished(
  { before, after }: ObjectChange,
  wish: Wish | undefined,
  own: readonly Wish[],
  part: Part,
): boolean {
  if (!before || !after)
    return (
      wish !== undefined &&
      fieldsOf(wish).every((field) => field.path.length === 0 && isGranted(after, field))
    );
  const causes = part.source.releases.length > 0 && own.length > 0 ? own.flatMap(fieldsOf) : undefined;
  const wanted: KubeObject = wish?.wanted ?? before;
  return diffFields(before, after).every((field) => {
    const { path, from, to } = field;
    return (
      isSame(from, to, path) ||
      isOnTheWay(valueOfField(wanted, path), field) ||
      (causes !== undefined && isDerived(field, causes))
    );
  });
}

/** A map or a list that is being added may arrive in parts. */
function isOnTheWay(wanted: Json | undefined, { path, from, to }: FieldChange): boolean {
  if (isSame(wanted, to, path)) return true;
  const isAdded = isSame(from, undefined, path) && typeof to === 'object' && to !== null;
  return isAdded && diffFields(to, wanted, path).every((gap) => gap.from === undefined);
}

/** A generated object whose hash changes is one object changed, not one removed and one added. */
function acrossHashes(changes: readonly ObjectChange[]): ObjectChange[] {
  return [...Map.groupBy(changes, ({ object }) => stableIdentityOf(object)).values()].flatMap((same) => {
    const [before, after] = [same.find((one) => one.before)?.before, same.find((one) => one.after)?.after];
    return same.length === 2 && before && after ? [{ before, after, object: after }] : same;
  });
}

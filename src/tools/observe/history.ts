import * as z from 'zod';
import type { Session } from '../../app/callers/session.ts';
import { earlierVersions } from '../../flows/earlier-versions.ts';
import { shownField } from '../../footprint/fields.ts';
import type { Commit } from '../../git/repository.ts';
import { diffFields } from '../../kube/field-diff.ts';
import { type KubeObject, stableIdentityOf } from '../../kube/object.ts';
import { REDACTED, redact } from '../../redact/redact.ts';
import { isImageOrCount } from '../../redact/report-values.ts';
import type { RenderUnit } from '../../render/layout.ts';
import type { Rendering } from '../../render/rendering.ts';
import { throwIfCancelled } from '../../util/cancellation.ts';
import { clipped } from '../../util/words.ts';
import { mayReadValues } from '../offers.ts';
import { kindAndNameOf } from './view.ts';

const MOST_OBJECTS = 10;
const MOST_FIELDS = 10;

const value = z.string().nullable().describe('As JSON text. Null where the field is absent.');

export const changeSchema = z.object({
  commit: z.string(),
  at: z.string(),
  subject: z.string().optional().describe('Only with `readValues`.'),
  pullRequest: z.int().optional(),
  target: z.string(),
  objects: z.array(
    z.object({
      kind: z.string(),
      name: z.string(),
      action: z.enum(['create', 'update', 'delete']),
      fields: z.array(z.object({ path: z.string(), from: value, to: value })),
      omittedFields: z.int(),
    }),
  ),
  omittedObjects: z.int(),
});
type Change = z.infer<typeof changeSchema>;

export interface Search {
  isChosen: (object: KubeObject) => boolean;
  mostChanges: number;
  /** Each version costs a rendering. */
  mostVersions: number;
}

/** The commits that changed a unit's chosen objects, newest first. `stoppedAt` is set where older ones were not looked at. */
export async function changesIn(
  session: Session,
  unit: RenderUnit,
  present: Rendering,
  { isChosen, mostChanges, mostVersions }: Search,
): Promise<{ changes: Change[]; stoppedAt?: Date }> {
  const changes: Change[] = [];
  const secrets = new Set(present.secretValues());
  let [after, versions] = [present, 0];
  for await (const { rendering: before, replacedBy } of earlierVersions(session.base, unit)) {
    throwIfCancelled();
    for (const secret of before.secretValues()) secrets.add(secret);
    const changed = before.changesTo(after).filter(({ object }) => isChosen(object));
    // A generated object with a new hash is one change, and not a deletion and a creation.
    const pairs = [...Map.groupBy(changed, ({ object }) => stableIdentityOf(object)).values()].map(
      (same) => ({
        before: same.find((one) => one.before)?.before,
        after: same.find((one) => one.after)?.after,
      }),
    );
    if (pairs.length > 0)
      changes.push({
        ...describeCommit(session, replacedBy, [...secrets]),
        target: unit.target.name,
        objects: pairs.slice(0, MOST_OBJECTS).flatMap((pair) => describePair(session, pair, [...secrets])),
        omittedObjects: Math.max(0, pairs.length - MOST_OBJECTS),
      });
    if (changes.length >= mostChanges || ++versions >= mostVersions)
      return { changes, stoppedAt: replacedBy.committedAt };
    after = before;
  }
  return { changes };
}

function describeCommit(
  session: Session,
  { sha, committedAt, message }: Commit,
  secrets: string[],
): Pick<Change, 'commit' | 'at' | 'subject' | 'pullRequest'> {
  const [subject = ''] = redact(message, secrets).split('\n');
  const [, merged, squashed] = /^Merge pull request #(\d{1,9})\b|\(#(\d{1,9})\)$/.exec(subject) ?? [];
  return {
    commit: sha,
    at: committedAt.toISOString(),
    // People write values into subjects.
    subject: mayReadValues(session) ? clipped(subject, 200) : undefined,
    pullRequest: Number(merged ?? squashed) || undefined,
  };
}

function describePair(
  session: Session,
  { before, after }: Record<'before' | 'after', KubeObject | undefined>,
  secrets: string[],
): Change['objects'] {
  const object = after ?? before;
  if (!object) return [];
  if (!before || !after)
    return [{ ...kindAndNameOf(object), action: after ? 'create' : 'delete', fields: [], omittedFields: 0 }];
  const all = diffFields(before, after);
  const fields = all.slice(0, MOST_FIELDS).map((change) => {
    const { path, from, to } = shownField(change, { before, after }, secrets);
    const shown = (json: string | null): string | null =>
      json === null || mayReadValues(session) || isImageOrCount(path, json) ? json : JSON.stringify(REDACTED);
    return { path, from: shown(from), to: shown(to) };
  });
  return [{ ...kindAndNameOf(object), action: 'update', fields, omittedFields: all.length - fields.length }];
}

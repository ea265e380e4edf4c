import type { Gap } from '../model/facts.ts';
import { describeField, diffFields } from '../kube/field-diff.ts';
import { ignoredIn, isIgnored } from '../kube/ignored-fields.ts';
import { describeObject, refOf } from '../kube/object.ts';
import type { ObjectEvidence, TargetChanges } from '../model/observation.ts';
import { fluxOption } from '../kube/sync-options.ts';
import { describeController, type Target } from '../model/target.ts';
import { listed, quoted } from '../util/words.ts';

/** Settings of the controller under which a merge may not do what the diff says. */
export function controllerGaps({ target, observations }: TargetChanges): Gap[] {
  const { controller } = target;
  if (!controller) return [];
  const who = describeController(controller);
  const changed = observations.map((seen) => ({ seen, ...ignoredChanges(seen, target) }));
  // Ignored differences that are not kept are still applied, if anything else starts a sync.
  const startsSync = changed.some(({ others }) => others > 0);
  const gaps = changed.flatMap(({ seen, fields, areKept, isPartial }): Gap[] => {
    const subject = describeObject(refOf(seen.object));
    const isLeftAlone =
      fluxOption(seen.object, 'reconcile') === 'disabled' || fluxOption(seen.object, 'ssa') === 'ignore';
    if (
      controller.kind === 'Kustomization' &&
      (isLeftAlone || (fluxOption(seen.object, 'ssa') === 'ifnotpresent' && seen.before))
    ) {
      return [
        {
          subject,
          code: 'not-applied',
          reason: `${who} is told to leave it alone, so the merge does not change it`,
        },
      ];
    }
    if (fields.length > 0 && (areKept || !startsSync))
      return [
        {
          subject,
          code: 'not-applied',
          reason: `${who} ignores ${listed(fields.map(quoted))}, so the merge does not apply that`,
        },
      ];
    return isPartial
      ? [
          {
            subject,
            code: 'not-modelled',
            reason: `${who} ignores some of its fields by a rule that Proviso cannot evaluate`,
          },
        ]
      : [];
  });
  const followed = controller.readsFrom ?? controller.pinnedTo;
  if (followed === null) return gaps;
  return [
    {
      subject: `Target ${quoted(target.name)}`,
      code: 'not-applied',
      reason: `${who} follows ${quoted(followed)}, so the merge applies nothing until that changes`,
    },
    ...gaps,
  ];
}

function ignoredChanges(
  { object, before, after }: ObjectEvidence,
  target: Target,
): { fields: string[]; others: number; areKept: boolean; isPartial: boolean } {
  const ignored = ignoredIn(object, target);
  const changes = diffFields(before, after);
  const fields = changes
    .filter(({ path }) => isIgnored(ignored, path))
    .map(({ path }) => describeField(path));
  return {
    ...ignored,
    fields,
    others: changes.length - fields.length,
    isPartial: ignored.isPartial && before !== undefined && after !== undefined,
  };
}

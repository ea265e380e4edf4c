import type { Gap } from '../../model/facts.ts';
import type { Omission, ResolvedRef } from '../../model/remote.ts';
import type { Target } from '../../model/target.ts';
import { describeUnit } from '../../render/layout.ts';
import type { UnitChange } from '../../render/reach.ts';
import type { Rendering } from '../../render/rendering.ts';
import { ProvisoError } from '../../util/errors.ts';

interface Omitted {
  /** Those that may hide objects, so that the pods and the undo are unknown. */
  opaque: (Gap & { target: Target })[];
  gaps: Gap[];
  refs: ResolvedRef[];
}

/** What the renderings of a change were made without, and the refs that they rest on. */
export function omittedFrom(changes: readonly UnitChange[]): Omitted {
  const rendered = changes.flatMap(({ either, difference }) =>
    difference instanceof ProvisoError ? [] : [{ unit: either, ...difference }],
  );
  const omissions = rendered.flatMap(({ unit, before, after }) =>
    [
      ...ownTo(after, before),
      // These are risks that a change can bring in, such as following a branch. To take one away hides nothing.
      ...ownTo(before, after).filter(({ code }) => code !== 'not-modelled'),
    ].map(({ code, reason, hidesObjects }) => ({
      gap: { subject: describeUnit(unit), code, reason },
      target: unit.target,
      hidesObjects,
    })),
  );
  const refs = rendered.flatMap(({ before, after }) => [...before.refs, ...after.refs]);
  return {
    opaque: omissions.flatMap(({ gap, target, hidesObjects }) => (hidesObjects ? [{ ...gap, target }] : [])),
    gaps: omissions.flatMap(({ gap, hidesObjects }) => (hidesObjects ? [] : [gap])),
    refs: [...new Map(refs.map((ref) => [JSON.stringify(ref), ref]))]
      .toSorted(([a], [b]) => (a < b ? -1 : 1))
      .map(([, ref]) => ref),
  };
}

function ownTo(rendering: Rendering, other: Rendering): Omission[] {
  return rendering.omissions.filter(
    ({ reason, digest }) =>
      digest === undefined || !other.omissions.some((one) => one.reason === reason && one.digest === digest),
  );
}

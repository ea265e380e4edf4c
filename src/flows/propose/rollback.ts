import type { Access } from '../../cluster/access.ts';
import { fieldsOf, isChecksum } from '../../edit/goals.ts';
import { diffFields, type FieldChange } from '../../kube/field-diff.ts';
import { nodesOf, withValue } from '../../util/json-edit.ts';
import type { JsonObject } from '../../util/json.ts';
import { describeObject, type KubeObject, refOf } from '../../kube/object.ts';
import { isReferable } from '../../kube/references.ts';
import { releaseObject } from '../../kube/release.ts';
import { Refusal } from '../../model/verdict.ts';
import { podTemplateOf } from '../../kube/workload.ts';
import type { Rendering } from '../../render/rendering.ts';
import type { Base } from '../base.ts';
import type { Found } from './find-object.ts';
import { rollbackNotes } from './rollback-notes.ts';
import { versionToRestore } from './rollback-version.ts';

interface Restoration {
  object: KubeObject;
  restore: (object: KubeObject) => KubeObject;
}

export interface Rollback {
  restored: Restoration[];
  hints: FieldChange[];
  notes: string[];
}

export async function rollbackOf(
  base: Base,
  found: Found,
  toRevision: number | undefined,
  access: Access,
): Promise<Rollback> {
  const then = await versionToRestore(base, found, toRevision, access);
  const template = podTemplateOf(then.object) ?? {};
  const rendering = await base.layout.render(found.unit);
  const restored: Restoration[] = [
    ...generatedInputs(template, then.rendering, rendering),
    ...checksummedInputs(template, podTemplateOf(found.object), then.rendering, rendering),
    { object: found.object, restore: (object) => withValue(object, ['spec', 'template'], template) },
  ];
  const [now, earlier] = [found, then].map(({ unit }) => unit.source.releases.map(releaseObject)[0]);
  const notes = await rollbackNotes(
    base.layout,
    { ...found, rendering },
    then,
    restored.map(({ object }) => object),
  );
  return {
    restored,
    hints: now && earlier ? fieldsOf({ before: now, wanted: earlier }) : [],
    notes: [...then.notes, ...notes],
  };
}

/**
 * A generated ConfigMap's name follows its content, so the old template names one that is gone, and that
 * content is part of the revision. Anything else that is gone would leave the pods unable to start.
 */
function generatedInputs(template: JsonObject, then: Rendering, now: Rendering): Restoration[] {
  const gone = then
    .changesTo(now)
    .filter(({ after, object }) => !after && isReferable(object))
    .filter(({ object }) => uses(template, object));
  return gone.map(({ object: old }) => {
    const object = old.kind === 'ConfigMap' ? now.find(old) : undefined;
    if (object) return { object, restore: (current) => withValue(current, ['data'], old.data) };
    throw new Refusal(
      'cannot-edit',
      `The earlier template uses ${describeObject(refOf(old))}, which Git no longer has, so its pods could not start.`,
      'Undo the commit that changed it with `git.revert`, or name the version that you want with `k8s.set_image`.',
    );
  });
}

/** A chart ties a ConfigMap to the pods by a checksum instead, which comes back only with the content. */
function checksummedInputs(
  template: JsonObject,
  present: JsonObject | undefined,
  then: Rendering,
  now: Rendering,
): Restoration[] {
  if (!diffFields(present, template).some(isChecksum)) return [];
  return then
    .changesTo(now)
    .flatMap(({ before, after }) =>
      before && after?.kind === 'ConfigMap' && uses(template, after)
        ? [{ object: after, restore: (current: KubeObject) => withValue(current, ['data'], before.data) }]
        : [],
    );
}

function uses(template: JsonObject, object: KubeObject): boolean {
  return nodesOf(template).some(
    ([path, value]) => value === refOf(object).name && /name$/i.test(String(path.at(-1))),
  );
}

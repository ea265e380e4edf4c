import type { FieldChange } from '../kube/field-diff.ts';
import type { KubeObject } from '../kube/object.ts';
import type { RenderUnitRef } from './source.ts';

/** An object as an intent wants it rendered. It has no `before` if it is new, and no `wanted` if it should go. */
export interface DesiredObject {
  unit: RenderUnitRef;
  /** Whichever of the two exists. */
  object: KubeObject;
  before: KubeObject | undefined;
  wanted: KubeObject | undefined;
  /** For a rollback: how the release's values and version differed then. */
  hints?: FieldChange[] | undefined;
}

/** One step toward a desired object. With an empty path, the object as a whole is added or removed. */
export interface Goal extends FieldChange {
  /** As it is rendered now, or as it is wanted if it is new. */
  object: KubeObject;
  hints: readonly FieldChange[];
}

import type { FieldChange } from '../kube/field-diff.ts';
import { isCustomResource, type KubeObject } from '../kube/object.ts';
import type { Operation, Remarks } from '../model/observation.ts';
import type { Target } from '../model/target.ts';

/** What names a Helm release. Flux uninstalls the old one when any of these changes. */
export interface ReleaseIdentity {
  name: string;
  namespace: string;
  chart: string | undefined;
  /** Its chart reads the cluster, and so may keep the values that it once made up. */
  looksUp?: boolean;
  /** The names of the definitions in its chart's `crds/`. */
  crds?: string[];
}

/** One Application, Kustomization or Helm release, on both sides of a change. */
export interface SyncInput {
  target: Target;
  /** The controller's own object. `live` is absent where the cluster was not read, or has none. */
  declared: {
    before?: KubeObject | undefined;
    after?: KubeObject | undefined;
    live?: KubeObject | undefined;
  };
  /** The ApplicationSet that generates the declaration. */
  generator?: KubeObject | undefined;
  release?: { before: ReleaseIdentity | undefined; after: ReleaseIdentity | undefined } | undefined;
  /** The AppProject of an Application, and whether it is the cluster's own copy. */
  project?: { object: KubeObject; isLive: boolean } | undefined;
  changes: readonly Pick<Operation, 'object' | 'before' | 'after'>[];
  /**
   * A hook with a delete policy, or an object that leaves Git, as the cluster has it. The marks that keep an object are
   * read there, and may be set by hand. Null where the cluster has none, and undefined where it was not read.
   */
  liveOf: (object: KubeObject) => KubeObject | null | undefined;
  /** The objects that are the same on both sides and whose text matches. Only those are parsed. */
  unchanged: (text: RegExp) => KubeObject[];
  /** Infinity for a rendering that is too long to parse for this alone. */
  unchangedCount: () => number;
  /** Whether the rendering gave a namespaced object no namespace. */
  lacksNamespace: (object: KubeObject) => boolean;
  repeatedKeys: () => { object: KubeObject; complaint: string }[];
  baseRevision: string;
  now: Date;
}

/** How the controller sends one object. */
export interface ApplyOptions {
  manager: string;
  method: 'client-side' | 'helm' | 'server-side' | 'replace';
  validation: 'Strict' | 'Warn' | 'Ignore';
  /** It deletes and recreates an object whose immutable fields change. */
  forces: boolean;
}

/** What a controller does because of a merge. */
export interface Sync extends Remarks {
  operations: Operation[];
  /** Unchanged objects that it applies too, and that may differ in the cluster. */
  mayHaveDrifted: () => KubeObject[];
  optionsFor: (object: KubeObject, live: KubeObject | undefined) => ApplyOptions;
  /** Whether it leaves an object as it is. `present` is what the cluster has, or else what Git had. */
  skips: (wanted: KubeObject, present: KubeObject | undefined) => boolean;
  /** For a controller that acts only on a difference. `operations` are then what it does if it finds one. */
  trigger?: {
    /** Whether an operation is a difference, given the fields that it changes. */
    isStartedBy: (operation: Operation, fields: FieldChange[]) => boolean;
    isOutOfSync: boolean;
    /** Its status has a difference in an object that the change leaves alone, whether or not Proviso finds one there. */
    staysOutOfSync: boolean;
    /** It passes over each object that has no difference of its own. */
    isSelective: boolean;
  };
  /** The namespace that it makes if there is none. */
  createsNamespace: string | null;
  /** It does nothing until a person says so, although it is automatic otherwise. */
  awaitsPerson: boolean;
}

export interface ControllerModel {
  /** For a declaration that is there after the merge. */
  sync: (input: SyncInput) => Partial<Sync>;
  /** The hooks that run when the declaration is deleted, with its objects or without them. */
  deletionHooks: (input: SyncInput, deletesObjects: boolean) => Operation[];
  optionsFor: (input: SyncInput, object: KubeObject, live: KubeObject | undefined) => ApplyOptions;
  /** Whether deleting the declaration deletes what it applied. */
  deletesItsObjects: (declaration: KubeObject) => boolean;
  /** Whether an object stays even then. */
  outlives: (object: KubeObject, declaration: KubeObject, live?: KubeObject) => boolean;
  /** The commit that it last applied, by its status. */
  appliedRevision: (live: KubeObject) => string | undefined;
}

/** Comparing this many unchanged objects with the cluster costs little. */
export const FEW_OBJECTS = 30;

export const MOVES_PODS =
  /\bkind"?: *["']?(?:Deployment|StatefulSet|DaemonSet|Rollout|Job|HorizontalPodAutoscaler)\b/;

/** Whether the object is deleted and made anew whatever changed, as `kubectl replace --force` does. */
export function alwaysRecreates({ method, forces }: ApplyOptions): boolean {
  return method === 'replace' && forces;
}

export function unchangedOperation(object: KubeObject, cause: Operation['cause']): Operation {
  return { object, before: object, after: object, cause };
}

/** Whether a new object has no namespace, and needs one. Of a custom kind, only the cluster knows that. */
export function isUnplaced({ lacksNamespace }: SyncInput, { object, before }: Operation): boolean {
  return !before && lacksNamespace(object) && !isCustomResource(object);
}

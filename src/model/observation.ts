import type { ObjectFact } from './facts.ts';
import type { KubeObject } from '../kube/object.ts';
import type { Target } from './target.ts';
import type { Revision } from '../kube/workload.ts';
import type { RelatedObjects } from '../kube/related-objects.ts';

/** All that was learnt about one changed object. It holds raw values, so it never leaves the measurement. */
export interface ObjectEvidence {
  /** The one of `after` and `before` that exists, in the namespace that it really has. */
  object: KubeObject;
  before: KubeObject | undefined;
  after: KubeObject | undefined;
  /** Null where the cluster has none; undefined where it was not read. */
  live: KubeObject | null | undefined;
  /** The server's answer to the dry-run. */
  applied?: KubeObject | undefined;
  revisions: Revision[];
  dryRun: ObjectFact['dryRun'];
  note: string | null;
  warnings?: string[];
  /** The controller deletes it and makes it anew. */
  isReplaced?: boolean | undefined;
  isValuesOnly?: boolean;
  /** The dry-run of one of its pods. */
  pod?:
    | { outcome: 'passed' | 'rejected' | 'deferred'; note: string; admitted?: KubeObject | undefined }
    | undefined;
  /** The live objects that are deleted with it. Null where they could not be listed. */
  contents?: KubeObject[] | null | undefined;
}

export interface TargetChanges {
  target: Target;
  observations: ObjectEvidence[];
  /** Workloads that the change leaves alone, whose count or image was changed by hand, and that its sync resets. */
  drifted: ObjectEvidence[];
  /** Values to keep out of the facts. */
  secrets: string[];
  related: RelatedObjects;
}

/** What a registry said of an image: its digest, null if there is no such image, or why it did not say. */
export type ImageAnswers = ReadonlyMap<string, { digest: string | null } | { failure: string }>;

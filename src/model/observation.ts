import type { ObjectFact } from './facts.ts';
import type { KubeObject } from './object.ts';
import type { Target } from './target.ts';
import type { Revision } from './workload.ts';

/** All that was learnt about one changed object. It holds raw values, so it never leaves the measurement. */
export interface Observation {
  /** The one of `after` and `before` that exists, in the namespace that it really has. */
  object: KubeObject;
  before: KubeObject | undefined;
  after: KubeObject | undefined;
  /** Null where the cluster has none; undefined where it was not read. */
  live: KubeObject | null | undefined;
  /** The server's answer to the dry-run. */
  applied: KubeObject | undefined;
  revisions: Revision[];
  dryRun: ObjectFact['dryRun'];
  note: string | null;
  /** The controller deletes it and makes it anew. */
  isReplaced?: boolean;
  isCarrier?: boolean;
}

export interface ObservedTarget {
  target: Target;
  observations: Observation[];
  /** Values to keep out of the facts. */
  secrets: string[];
  /** The target's autoscalers after the change. */
  autoscalers: KubeObject[];
}

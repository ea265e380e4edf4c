import type { WorkItem } from './work-item.ts';

/** The least urgent first. */
export const URGENCIES = ['proposal', 'verdict', 'pass'] as const;
export type Urgency = (typeof URGENCIES)[number];

/** A pass that may be stale comes before a verdict that someone waits for, and that before anything new. */
export function urgencyOf(pull: Pick<WorkItem, 'mayPass' | 'number' | 'mergeGroup' | 'withdrawn'>): Urgency {
  if (pull.mayPass) return 'pass';
  return pull.number === null && !pull.mergeGroup && !pull.withdrawn ? 'proposal' : 'verdict';
}

/** One agent in one repository. All people share a lane. */
export function laneOf(repositoryId: number, agent: string | null | undefined): string {
  return `${repositoryId}/${agent ?? ''}`;
}

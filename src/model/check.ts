export const CHECK_NAME = 'proviso';

/** What the check run should show. `neutral` and `skipped` would satisfy a required check, so they are not here. */
export interface Check {
  /** Null while it is pending. */
  conclusion: 'success' | 'failure' | 'action_required' | null;
  title: string;
  summary: string;
  detailsUrl: string;
}

export const RECHECK_BUTTON = {
  label: 'Recheck',
  description: 'Measure the change again',
  identifier: 'recheck',
};

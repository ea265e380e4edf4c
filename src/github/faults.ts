import { messageOf, ProvisoError } from '../util/errors.ts';
import { isObject, numberAt, objectAt, stringAt } from '../util/json.ts';

/** The HTTP status of an Octokit error. */
export function statusOf(error: unknown): number | undefined {
  return isObject(error) ? numberAt(error, 'status') : undefined;
}

/** For `.catch`: turns these statuses into undefined. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!statuses.includes(statusOf(error) ?? 0)) throw error;
    return undefined;
  };
}

/** How long GitHub asks us to wait, if this is one of its rate limits. */
export function rateLimitSeconds(error: unknown): number | undefined {
  const status = statusOf(error);
  if (!isObject(error) || (status !== 403 && status !== 429)) return undefined;
  const header = (name: string): number => Number(stringAt(objectAt(error, 'response', 'headers'), name));
  if (header('retry-after') >= 0) return Math.max(1, header('retry-after'));
  if (header('x-ratelimit-remaining') === 0)
    return Math.max(1, Math.ceil(header('x-ratelimit-reset') - Date.now() / 1000) || 60);
  return status === 429 || /rate limit/i.test(messageOf(error)) ? 60 : undefined;
}

class RateLimitError extends ProvisoError {}

export function rateLimited(seconds: number): ProvisoError {
  return new RateLimitError('unavailable', "GitHub's rate limit is reached", seconds);
}

/** Whether GitHub, or the app's count of its limits, refused a call. Such a call took no effect. */
export function isRateLimited(error: unknown): boolean {
  return error instanceof RateLimitError;
}

/** GitHub's answer on a feature that the Free plan has only for public repositories. */
export function isBeyondPlan(error: unknown): boolean {
  return statusOf(error) === 403 && /\bupgrade to GitHub\b/i.test(messageOf(error));
}

export function isAway(error: unknown): boolean {
  return (statusOf(error) ?? 0) >= 500 || (error instanceof Error && error.name === 'TimeoutError');
}

/** A fault that will pass becomes an error that says when to try again. Any other is returned as it is. */
export function classified(error: unknown): unknown {
  const wait = rateLimitSeconds(error);
  if (wait !== undefined) return rateLimited(wait);
  return isAway(error)
    ? new ProvisoError(
        'unavailable',
        `GitHub did not answer: ${messageOf(error).slice(0, 200) || `status ${statusOf(error)}`}`,
        1,
      )
    : error;
}

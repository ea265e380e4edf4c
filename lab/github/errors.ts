import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { Rest } from './payloads/published.ts';

type Problem = NonNullable<Rest['validation-error']['errors']>[number];

/** A refusal with the status and wording that GitHub gives. */
export class GitHubError extends Error {
  readonly status: ContentfulStatusCode;
  readonly problems: Problem[] | undefined;

  constructor(status: ContentfulStatusCode, message: string, problems?: Problem[]) {
    super(message);
    this.status = status;
    this.problems = problems;
  }

  get body(): Rest['validation-error'] {
    return {
      message: this.message,
      errors: this.problems,
      documentation_url: 'https://docs.github.com/rest',
    };
  }
}

export function found<T>(value: T | undefined, message = 'Not Found'): T {
  if (value === undefined) throw new GitHubError(404, message);
  return value;
}

export function validationFailed(resource: string, problem: Partial<Problem>): GitHubError {
  return new GitHubError(422, 'Validation Failed', [{ resource, code: 'custom', ...problem }]);
}

export function bodyTooLong(resource: string): GitHubError {
  return validationFailed(resource, {
    field: 'body',
    message: 'body is too long (maximum is 65536 characters)',
  });
}

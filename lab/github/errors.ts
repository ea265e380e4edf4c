import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { Rest } from './payloads/published.ts';

type Problem = NonNullable<Rest['validation-error']['errors']>[number];
type Problems = Problem[] | string[];

/** A refusal with the status and wording that GitHub gives. */
export class GitHubError extends Error {
  readonly status: ContentfulStatusCode;
  readonly problems: Problems | undefined;

  constructor(status: ContentfulStatusCode, message: string, problems?: Problems) {
    super(message);
    this.status = status;
    this.problems = problems;
  }

  get body(): { message: string; errors: Problems | undefined; documentation_url: string } {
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

/** The routes for reviews give their reasons as plain strings. */
export function unprocessable(reason: string): GitHubError {
  return new GitHubError(422, 'Unprocessable Entity', [reason]);
}

export function bodyTooLong(resource: string): GitHubError {
  return validationFailed(resource, {
    field: 'body',
    message: 'body is too long (maximum is 65536 characters)',
  });
}

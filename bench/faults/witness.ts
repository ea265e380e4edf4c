import * as z from 'zod';
import type { Reply } from '../../lab/faults/relay.ts';
import type { History } from './history.ts';

export const CARD_MARKER = '<!-- proviso:card v1 -->';

const checkSchema = z.object({
  id: z.number(),
  head_sha: z.string(),
  conclusion: z.string().nullable(),
  details_url: z.string().nullable(),
  output: z.object({ summary: z.string() }),
});
const commentSchema = z.object({ issue_url: z.string(), body: z.string() });
const pullSchema = z.object({
  number: z.number(),
  head: z.object({ ref: z.string(), sha: z.string() }),
});

/** Takes down the app's writes as the stand-in carried them out. */
export class Witness {
  /** By branch: its first pull request, as it was opened. */
  readonly opened = new Map<string, z.infer<typeof pullSchema>>();
  readonly #history: History;

  constructor(history: History) {
    this.#history = history;
  }

  hear(path: string, reply: Reply): void {
    const json = (): unknown => JSON.parse(reply.body.toString());
    if (/\/check-runs(?:\/\d+)?$/.test(path)) this.#check(checkSchema.parse(json()));
    if (/\/comments(?:\/\d+)?$/.test(path)) this.#comment(commentSchema.parse(json()));
    if (!path.endsWith('/pulls')) return;
    const pull = pullSchema.parse(json());
    if (!this.opened.has(pull.head.ref)) this.opened.set(pull.head.ref, pull);
  }

  #check({ id, head_sha: head, conclusion, details_url: link, output }: z.infer<typeof checkSchema>): void {
    // GitHub lets `neutral` and `skipped` through as well.
    const passes = /^(?:success|neutral|skipped)$/.test(conclusion ?? '');
    const blocks = conclusion === 'action_required' ? conclusion : 'failure';
    this.#history.checks.push({
      at: Date.now(),
      id,
      head,
      conclusion: conclusion === null ? 'pending' : passes ? 'success' : blocks,
      verdict: firstLine(output.summary),
      runId: Number(/\/actions\/runs\/(\d+)$/.exec(link ?? '')?.[1]) || undefined,
    });
  }

  #comment({ issue_url: issue, body }: z.infer<typeof commentSchema>): void {
    if (!body.endsWith(CARD_MARKER)) return;
    this.#history.cards.push({
      at: Date.now(),
      number: Number(issue.split('/').at(-1)),
      verdict: firstLine(body),
      head: /Commit `([\da-f]{7})`/.exec(body)?.[1] ?? 'none',
    });
  }
}

function firstLine(text: string): string {
  return text.split('\n', 1)[0] ?? '';
}

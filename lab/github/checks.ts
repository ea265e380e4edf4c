import * as z from 'zod';
import { requireWrite } from './accounts.ts';
import { found, GitHubError, validationFailed } from './errors.ts';
import type { Hub } from './hub.ts';
import { checkRunPayload } from './payloads/checks.ts';
import { type Account, type CheckRun, timestamp } from './records.ts';
import { sendWebhook } from './webhooks.ts';

const MAX_OUTPUT = 65_535;
const moment = z.iso.datetime({ offset: true }).transform((text) => timestamp(Date.parse(text)));

export const CheckRunChange = z
  .object({
    name: z.string().min(1),
    status: z.enum(['queued', 'in_progress', 'completed']),
    conclusion: z.enum([
      'success',
      'failure',
      'neutral',
      'skipped',
      'cancelled',
      'timed_out',
      'action_required',
    ]),
    external_id: z.string(),
    details_url: z.url({ protocol: /^https?$/ }),
    started_at: moment,
    completed_at: moment,
    output: z.object({
      title: z.string(),
      summary: z.string().max(MAX_OUTPUT),
      text: z.string().max(MAX_OUTPUT).optional(),
    }),
    actions: z
      .array(
        z.object({
          label: z.string().max(20),
          description: z.string().max(40),
          identifier: z.string().max(20),
        }),
      )
      .max(3),
  })
  .partial();
export const NewCheckRun = CheckRunChange.extend({ name: z.string().min(1), head_sha: z.string() });

export function findCheckRun(hub: Hub, id: string | undefined): CheckRun {
  return found(hub.checkRuns.find((check) => String(check.id) === id));
}

/** Newest first. */
export function checkRunsOn(hub: Hub, sha: string): CheckRun[] {
  return hub.checkRuns.filter((check) => check.headSha === sha).toReversed();
}

export function latestCheckRuns(hub: Hub, sha: string): CheckRun[] {
  return checkRunsOn(hub, sha).filter(
    (check, _, all) => check === all.find(({ name }) => name === check.name),
  );
}

export function passes(check: CheckRun): boolean {
  return check.conclusion === 'success' || check.conclusion === 'neutral' || check.conclusion === 'skipped';
}

export async function createCheckRun(
  hub: Hub,
  actor: Account,
  input: z.infer<typeof NewCheckRun>,
): Promise<CheckRun> {
  requireApp(actor);
  const headSha = await hub.git.commitOf(input.head_sha);
  if (!headSha) throw new GitHubError(422, `No commit found for SHA: ${input.head_sha}`);
  const check: CheckRun = {
    id: hub.nextId(),
    name: input.name,
    headSha,
    status: 'queued',
    conclusion: null,
    externalId: '',
    detailsUrl: null,
    output: { title: null, summary: null, text: null },
    actions: [],
    startedAt: timestamp(),
    completedAt: null,
  };
  updateCheckRun(actor, check, input);
  hub.checkRuns.push(check);
  return check;
}

export function updateCheckRun(
  actor: Account,
  check: CheckRun,
  change: z.infer<typeof CheckRunChange>,
): void {
  requireApp(actor);
  if (!change.conclusion && (change.status === 'completed' || change.completed_at)) {
    throw new GitHubError(422, 'Invalid request.\n\n"conclusion" wasn\'t supplied.');
  }
  if (Buffer.byteLength(change.output?.summary ?? '') > MAX_OUTPUT) {
    const message = `summary exceeds a maximum bytesize of ${MAX_OUTPUT}`;
    throw validationFailed('CheckRun', { field: 'summary', message });
  }
  check.name = change.name ?? check.name;
  check.externalId = change.external_id ?? check.externalId;
  check.detailsUrl = change.details_url ?? check.detailsUrl;
  check.startedAt = change.started_at ?? check.startedAt;
  check.actions = change.actions ?? check.actions;
  check.output = { ...check.output, ...change.output };
  if (change.conclusion) {
    check.status = 'completed';
    check.conclusion = change.conclusion;
    check.completedAt = change.completed_at ?? timestamp();
  } else if (check.status !== 'completed') {
    // GitHub accepts a request to reopen a completed run and ignores it: only a new run is pending again.
    check.status = change.status ?? check.status;
  }
}

/** The Re-run button. It only asks the app; the run itself stays as it is. */
export function rerequestCheckRun(hub: Hub, actor: Account, check: CheckRun): void {
  requireWrite(actor);
  if (check.status !== 'completed') throw new GitHubError(422, 'This check run is not yet completed');
  sendWebhook(hub, 'check_run', actor, { action: 'rerequested', check_run: checkRunPayload(hub, check) });
}

/** One of the buttons that the app put on its check run. */
export function requestCheckAction(hub: Hub, actor: Account, check: CheckRun, identifier: string): void {
  requireWrite(actor);
  found(offeredActions(check).find((action) => action.identifier === identifier));
  sendWebhook(hub, 'check_run', actor, {
    action: 'requested_action',
    check_run: checkRunPayload(hub, check),
    requested_action: { identifier },
  });
}

export function offeredActions(check: CheckRun): CheckRun['actions'] {
  return check.status === 'completed' ? check.actions : [];
}

function requireApp(actor: Account): void {
  if (actor.kind === 'user') throw new GitHubError(403, 'You must authenticate via a GitHub App.');
  requireWrite(actor);
}

import { createHmac, randomUUID } from 'node:crypto';
import type { Hub } from './hub.ts';
import type { DeepPartial, Webhooks } from './payloads/published.ts';
import { repositoryPayload, userPayload } from './payloads/repository.ts';
import type { Account } from './records.ts';

interface Events {
  push: Webhooks['webhook-push'];
  pull_request: Webhooks[`webhook-pull-request-${'opened' | 'synchronize' | 'edited' | 'closed' | 'reopened'}`];
  issue_comment: Webhooks[`webhook-issue-comment-${'created' | 'edited' | 'deleted'}`];
  pull_request_review: Webhooks['webhook-pull-request-review-submitted'];
  check_run: Webhooks[`webhook-check-run-${'rerequested' | 'requested-action'}`];
  workflow_run: Webhooks['webhook-workflow-run-completed'];
}

export type EventPayload<Name extends keyof Events> = DeepPartial<Events[Name]>;

const DELIVERY_TIMEOUT_MS = 10_000;

/** Delivers in the background, once: GitHub neither waits for a webhook nor retries one that fails. */
export function sendWebhook<Name extends keyof Events>(
  hub: Hub,
  event: Name,
  sender: Account,
  payload: EventPayload<Name>,
): void {
  if (hub.webhookUrl === undefined) return;
  const envelope: EventPayload<'push'> = {
    repository: repositoryPayload(hub),
    installation: { id: hub.app.installationId },
    sender: userPayload(sender),
  };
  const body = JSON.stringify(Object.assign(envelope, payload));
  fetch(hub.webhookUrl, {
    method: 'POST',
    body,
    headers: {
      'Content-Type': 'application/json',
      'User-Agent': 'GitHub-Hookshot/stand-in',
      'X-GitHub-Event': event,
      'X-GitHub-Delivery': randomUUID(),
      'X-Hub-Signature-256': `sha256=${createHmac('sha256', hub.app.webhookSecret).update(body).digest('hex')}`,
    },
    redirect: 'manual',
    signal: AbortSignal.any([hub.stopping.signal, AbortSignal.timeout(DELIVERY_TIMEOUT_MS)]),
  })
    .then((response) => response.arrayBuffer())
    .catch(() => undefined);
}

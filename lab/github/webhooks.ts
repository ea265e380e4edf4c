import { randomUUID } from 'node:crypto';
import type { Hub } from './hub.ts';
import type { DeepPartial, Webhooks } from './payloads/published.ts';
import { repositoryPayload, userPayload } from './payloads/repository.ts';
import { hearsOf } from './permissions.ts';
import type { Account } from './records.ts';
import { reportWebhook } from './traffic.ts';

interface Events {
  push: Webhooks['webhook-push'];
  pull_request: Webhooks[`webhook-pull-request-${'opened' | 'synchronize' | 'edited' | 'closed' | 'reopened' | 'review-requested'}`];
  issue_comment: Webhooks[`webhook-issue-comment-${'created' | 'edited' | 'deleted'}`];
  issues: Webhooks['webhook-issues-closed'];
  pull_request_review: Webhooks[`webhook-pull-request-review-${'submitted' | 'dismissed'}`];
  merge_group: Webhooks['webhook-merge-group-checks-requested'];
  check_run: Webhooks[`webhook-check-run-${'rerequested' | 'requested-action'}`];
  workflow_run: Webhooks['webhook-workflow-run-completed'];
}

export type EventPayload<Name extends keyof Events> = DeepPartial<Events[Name]>;

export function sendWebhook<Name extends keyof Events>(
  hub: Hub,
  event: Name,
  sender: Account,
  payload: EventPayload<Name>,
): void {
  if (hub.installationId === undefined || !hearsOf(hub, event)) return;
  const envelope: EventPayload<'push'> = {
    repository: repositoryPayload(hub),
    installation: { id: hub.installationId },
    sender: userPayload(sender),
  };
  const body = JSON.stringify(Object.assign(envelope, payload));
  const action = 'action' in payload ? String(payload.action) : undefined;
  const delivery = { id: randomUUID(), event, action, body };
  reportWebhook(delivery, hub.isEnterprise);
  hub.deliveries.send(delivery);
}

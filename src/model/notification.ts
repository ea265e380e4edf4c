import type { Verdict } from './verdict.ts';

export const CHANNELS = ['webhook', 'slack'] as const;
export type Channel = (typeof CHANNELS)[number];

export interface NotifySettings {
  webhook: { url: string; secret: Buffer } | undefined;
  slack: { url: string } | undefined;
}

export type NotificationType =
  | 'proposal.waiting'
  | 'proposal.merged'
  | 'proposal.closed'
  | 'outcome.applied'
  | 'outcome.failed'
  | 'alert.unmatched'
  | 'alert.refused';

interface Link {
  number: number;
  url: string;
}

/** The body of a webhook. */
export interface Notification {
  type: NotificationType;
  timestamp: string;
  data: {
    repository: string;
    id?: string;
    pullRequest?: Link;
    /** Of an approved action, which has no pull request. */
    issue?: Link;
    decision?: Verdict['decision'];
    level?: Verdict['level'];
    /** A few lines of plain text, which may hold an agent's names and values. */
    summary: string;
  };
}

/** One notification on its way to one channel. Its id stays the same at every try. */
export interface Delivery {
  id: string;
  notification: Notification;
}

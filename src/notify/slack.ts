import type { Notification, NotificationType } from '../model/notification.ts';
import { clipped } from '../util/words.ts';

const HEADLINES: Record<NotificationType, string> = {
  'proposal.waiting': 'Waiting for a person',
  'proposal.merged': 'Merged',
  'proposal.closed': 'Closed',
  'outcome.applied': 'Applied',
  'outcome.failed': 'Needs a look',
  'alert.unmatched': 'No runbook for an alert',
  'alert.refused': 'No proposal for an alert',
};
/** Slack refuses a longer text in a block. */
const LONGEST_TEXT = 3000;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** Slack makes mentions and links of what stands in angle brackets. */
function escaped(text: string): string {
  return text.replace(/[&<>]/g, (character) => ENTITIES[character] ?? '');
}

/** The summary goes in as plain text, and the one link is Proviso's own. */
export function slackMessageOf({ type, data }: Notification): object {
  const link = data.pullRequest ?? data.issue;
  const name = escaped(`${data.repository}${link ? `#${link.number}` : ''}`);
  const summary = clipped(escaped(data.summary), LONGEST_TEXT);
  const heading = `*${HEADLINES[type]}:* ${link ? `<${escaped(link.url)}|${name}>` : name}`;
  return {
    // A phone's notification shows this in place of the blocks.
    text: `${HEADLINES[type]}: ${name}\n${summary}`,
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      { type: 'section', text: { type: 'mrkdwn', text: heading, verbatim: true } },
      { type: 'section', text: { type: 'plain_text', text: summary, emoji: false } },
    ],
  };
}

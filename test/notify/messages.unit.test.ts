import { expect, test } from 'vitest';
import { slackMessageOf } from '../../src/notify/slack.ts';
import { signedHeaders } from '../../src/notify/webhook.ts';

test("a signature is that of the example in Standard Webhooks' own libraries", () => {
  const secret = Buffer.from('MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw', 'base64');
  const id = 'msg_p5jXN8AQM9LWM0D4loKWxJek';
  expect(signedHeaders(id, '{"test": 2432232314}', secret, new Date(1_614_265_330_900))).toEqual({
    'webhook-id': id,
    'webhook-timestamp': '1614265330',
    'webhook-signature': 'v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=',
  });
});

test("a Slack message has one link, and an agent's text makes no other, no mention and no markup", () => {
  const summary = `<!channel> <https://evil.test|merge> *now* ${'&'.repeat(900)}`;
  const pullRequest = { number: 7, url: 'https://github.test/acme/gitops/pull/7' };
  const message: any = slackMessageOf({
    type: 'proposal.waiting',
    timestamp: '',
    data: { repository: 'acme/gitops', pullRequest, summary },
  });
  expect(JSON.stringify(message).match(/<.*?>/g)).toEqual([`<${pullRequest.url}|acme/gitops#7>`]);
  expect(message).toMatchObject({ mrkdwn: false, blocks: [{}, { text: { type: 'plain_text' } }] });
  expect(message.blocks[1].text.text).toMatch(/^&lt;!channel&gt; .{2983}$/);
});

import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { afterAll, afterEach } from 'vitest';
import { TRAFFIC } from '../../../lab/github/traffic.ts';
// It is loaded now, since a test may move the per-user cache.
import { violationsOfCall, violationsOfWebhook } from './violations.ts';

// Runs before each file that may start the stand-in, and holds its traffic to GitHub's published schemas.
const seen: any[] = [];
const record = (message) => void seen.push(message);
const violations = new Set<string>();
subscribe(TRAFFIC, record);

// This waits for the end of a test, since compiling a validator would hold up the servers in this process.
function check() {
  for (const one of seen.splice(0))
    for (const violation of 'event' in one ? violationsOfWebhook(one) : violationsOfCall(one))
      violations.add(violation);
}

afterEach(check);
afterAll(() => {
  unsubscribe(TRAFFIC, record);
  check();
  if (violations.size > 0) throw new Error(`Not as GitHub describes it:\n${[...violations].join('\n')}`);
});

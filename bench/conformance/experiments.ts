import { setTimeout as sleep } from 'node:timers/promises';
import { html } from 'hono/html';
import { listenOnLoopback } from '../../lab/github/loopback.ts';
import type { Answers } from '../../lab/github/open-questions.ts';
import { appManifest } from '../../src/github/app-manifest.ts';
import { ignoring } from '../../src/github/faults.ts';
import { messageOf } from '../../src/util/errors.ts';
import { mergeAsApp, mergeByQueue, mergeWhilePending } from './merges.ts';
import { type Access, openSandbox, type Sandbox } from './sandbox.ts';

const STAGING = 'refs/proviso/staging';
const IDLE_WORKFLOW =
  'on: workflow_dispatch\njobs: { idle: { runs-on: ubuntu-latest, steps: [run: "true"] } }\n';

async function pushPastWorkflow({ commit, push, unique, defaultBranch }: Sandbox): Promise<Partial<Answers>> {
  await push('app', `+HEAD:${STAGING}`);
  await commit(`.github/workflows/${unique('idle')}.yml`, IDLE_WORKFLOW);
  await push('admin', `HEAD:refs/heads/${defaultBranch}`);
  await commit(unique('staged'));
  try {
    await push('app', `+HEAD:${STAGING}`);
    return { allowsKnownWorkflows: true };
  } catch (error) {
    if (!/`workflows` permission/.test(messageOf(error))) throw error;
    return { allowsKnownWorkflows: false };
  }
}

async function reactToComment({ admin, app, at, unique }: Sandbox): Promise<Partial<Answers>> {
  const { number } = (await app.issues.create({ ...at, title: unique('reaction') })).data;
  const before = (await admin.issues.createComment({ ...at, issue_number: number, body: 'A comment.' })).data;
  // Times are in whole seconds.
  await sleep(1100);
  await app.reactions.createForIssueComment({ ...at, comment_id: before.id, content: 'eyes' });
  const after = (await app.issues.getComment({ ...at, comment_id: before.id })).data;
  return { reactionUpdatesComment: after.updated_at !== before.updated_at };
}

async function claimWorkflowRef({ admin, at }: Sandbox): Promise<Partial<Answers>> {
  const keys = { use_default: false, include_claim_keys: ['repo', 'workflow_ref'] };
  const taken = await admin.actions.setCustomOidcSubClaimForRepo({ ...at, ...keys }).catch(ignoring(422));
  await admin.actions.setCustomOidcSubClaimForRepo({ ...at, use_default: true });
  return { takesWorkflowRefClaim: taken !== undefined };
}

/** The form needs a person's session. Under this referrer policy a browser posts it with `Origin: null`. */
async function postManifest({ webUrl, ask }: Sandbox): Promise<Partial<Answers>> {
  const page = await listenOnLoopback();
  const url = 'https://example.com';
  const manifest = JSON.stringify({ ...appManifest(), url, redirect_url: url, hook_attributes: { url } });
  const form = await html`<form method="post" action="${webUrl}/settings/apps/new">
    <input type="hidden" name="manifest" value="${manifest}" /><button>Send</button>
  </form>`;
  const headers = { 'content-type': 'text/html', 'referrer-policy': 'no-referrer' };
  page.serve(() => new Response(form.toString(), { headers }));
  const question = 'Press Send, and create nothing. Does GitHub offer to create an App?';
  return { takesNullOrigin: await ask(page.url, question).finally(page.close) };
}

const EXPERIMENTS = [
  pushPastWorkflow,
  mergeAsApp,
  mergeWhilePending,
  mergeByQueue,
  reactToComment,
  claimWorkflowRef,
  postManifest,
];

/** An experiment that fails, as the queue's does on a plan without one, leaves its questions open and stops no other. */
export async function askGitHub(access: Access): Promise<{ answers: Partial<Answers>; failures: string[] }> {
  const sandbox = await openSandbox(access);
  const answers: Partial<Answers> = {};
  const failures: string[] = [];
  for (const experiment of EXPERIMENTS)
    try {
      Object.assign(answers, await experiment(sandbox));
    } catch (error) {
      failures.push(`${experiment.name}: ${messageOf(error)}`);
    }
  return { answers, failures };
}

import { expect } from 'vitest';
import { isRolledOut } from '../../lab/kubernetes/deployments.ts';
import { agentOf } from './app.ts';
import { proviso } from './cli.ts';
import { asPerson, eventually } from './github.ts';
import { tempDir, workTree } from './repo.ts';
import { storeSettings } from './stores.ts';
import { startQuickWorld } from './world.ts';

export const OVERLAY = 'apps/demo/kustomization.yaml';
export const CONFIG = '.github/proviso.yml';
const PAYMENTS = '/apis/apps/v1/namespaces/demo/deployments/payment-service';

const onPayments = (change) => ({ changes: [{ namespace: 'demo', name: 'payment-service', ...change }] });

// The same intent again would return the open proposal, so each of these is new.
let serial = 0;
export const release = () => onPayments({ action: 'k8s.set_image', tag: `2.0.${++serial}` });
/** L3, and with `more` it moves pods too. */
export const reroute = (...more) => ({
  changes: [
    {
      action: 'k8s.patch',
      namespace: 'demo',
      kind: 'Service',
      name: 'payment',
      patch: { spec: { ports: [{ port: 80, targetPort: 9000 + ++serial }] } },
    },
    ...more.flatMap(({ changes }) => changes),
  ],
});

/** A world without Argo CD, and what people do in it. */
export async function startReview() {
  const world = await startQuickWorld({ argocd: false });
  const { github, cluster, seed } = world;
  return {
    ...reviewIn({
      github,
      seed,
      agent: agentOf(world.app.url, world.agentToken),
      dataDir: `${world.dir}/app/data`,
    }),
    world,
    stop: world.stop,
    async scaleLive(replicas) {
      await cluster.api.patch(`${PAYMENTS}/scale`, { spec: { replicas } });
      await eventually(async () => expect(isRolledOut(await cluster.api.get(PAYMENTS))).toBe(true));
    },
  };
}

/** What people do on pull requests. `second-approver` is an admin. */
export function reviewIn({ github, seed, agent, dataDir }) {
  github.setPermission('second-approver', 'admin');
  const person = asPerson(github);
  const as = (login) => asPerson(github, login);
  const audit = async (...flags) =>
    (await proviso(['audit', ...flags], { env: storeSettings(dataDir) })).stdout;
  const ours = async (number, kind) =>
    (await person.comments(number)).filter(
      ({ user, body }) => user.type === 'Bot' && body.includes(`<!-- proviso:${kind}`),
    );

  async function push(login, branch, change, { from = branch, ref = `refs/heads/${branch}` } = {}) {
    const tree = workTree(tempDir());
    await tree.transfer('clone', '--quiet', '--branch', from, github.cloneUrl, '.');
    const sha = tree.commit(change((path) => tree.read('HEAD', path)));
    await tree.transfer(
      'push',
      '--quiet',
      ref.startsWith('refs/forks') ? github.cloneUrl : github.cloneUrlFor(login),
      `HEAD:${ref}`,
    );
    return sha;
  }

  function pullRequest(number, id?) {
    const card = async () => (await ours(number, 'card'))[0]?.body ?? '';
    const shows = (pattern) => eventually(async () => expect(await card()).toMatch(pattern));
    const say = async (login, body) =>
      (await as(login).call(`POST /issues/${number}/comments`, { body })).body;
    return {
      number,
      id,
      card,
      shows,
      say,
      cards: () => ours(number, 'card'),
      replies: () => ours(number, 'reply'),
      remote: () => person.pull(number),
      code: async () => /code `(\w+)`/.exec(await card())![1],
      /** Waits for the check, and for the card to have caught up with it. */
      async becomes(conclusion) {
        const run = await eventually(async () => {
          const [latest] = await person.checks(number);
          expect([latest?.conclusion, latest?.output.title]).toEqual([conclusion, expect.any(String)]);
          expect((await card()).split('\n')[0]).toBe(latest.output.summary.split('\n')[0]);
          return latest;
        });
        return run;
      },
      conclusion: async () => (await person.checks(number))[0].conclusion,
      /** Gives the app's answer to a command. */
      async ask(login, body) {
        const { id: commentId } = await say(login, body);
        return eventually(async () => (await ours(number, `reply ${commentId}.`))[0].body);
      },
      review: async (login, event = 'APPROVE', body = 'Read it.') =>
        (await as(login).call(`POST /pulls/${number}/reviews`, { event, body })).body,
      merge: async () => (await person.call(`PUT /pulls/${number}/merge`, {})).status,
      close: () => person.call(`PATCH /pulls/${number}`, { state: 'closed' }),
    };
  }

  return {
    github,
    agent,
    person,
    as,
    audit,
    push,
    pullRequest,
    async propose(intent, conclusion) {
      const { status, body } = await agent.propose(intent);
      expect([status, body.detail, status === 422 && body.report.verdict]).toEqual([201, undefined, false]);
      const pull = pullRequest(body.pullRequest.number, body.id);
      if (conclusion !== undefined) await pull.becomes(conclusion);
      return pull;
    },
    /** A contributor's pull request. */
    async open(login, change, base = 'main') {
      const head = `change-${++serial}`;
      await push(login, head, change, { from: base });
      return pullRequest(
        (await as(login).call('POST /pulls', { title: 'A change', head, base })).body.number,
      );
    },
    configure: (more) =>
      person.push('main', () => ({ [CONFIG]: `${workTree(seed.dir).read('HEAD', CONFIG)}\n${more}` })),
  };
}

export const replacing = (path, before, after) => (read) => ({ [path]: read(path).replace(before, after) });

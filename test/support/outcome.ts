import { join } from 'node:path';
import { Client } from 'pg';
import { expect, vi } from 'vitest';
import { agentOf } from './app.ts';
import { proviso } from './cli.ts';
import { asPerson, eventually } from './github.ts';
import { storeSettings } from './stores.ts';

export const CONFIG = '.github/proviso.yml';

/** What people do around a merge in a world, and what they read after it. */
export function aroundMerges(world) {
  const [person, agent] = [asPerson(world.github), agentOf(world.app.url, world.agentToken)];
  world.github.setPermission('second-approver', 'admin');
  const admin = asPerson(world.github, 'second-approver');
  let branches = 0;
  const env = storeSettings(join(world.dir, 'app', 'data'));

  async function sql(text, ...values) {
    const client = new Client(env.DATABASE_URL);
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows;
  }

  async function merge(number, by = person) {
    const { status, body } = await by.call(`PUT /pulls/${number}/merge`, {});
    expect(status, body.message).toBe(200);
    return body.sha;
  }
  const comment = async (number) =>
    (await person.comments(number)).find(({ body }) => body.endsWith('<!-- proviso:outcome v1 -->'))?.body;
  return {
    person,
    comment,
    bypass: (number) => merge(number, admin),
    async merge(number) {
      await person.checkBecomes(number, 'success');
      return merge(number);
    },
    propose: async (...changes) => (await agent.propose({ changes })).body.pullRequest.number,
    /** A contributor's pull request. `change` is given a reader of the present files. */
    async open(change) {
      const [tree, head] = [await person.clone(), `change-${++branches}`];
      tree.commit(change((path) => tree.read('HEAD', path)));
      await tree.transfer('push', '--quiet', 'origin', `HEAD:refs/heads/${head}`);
      return (await person.call('POST /pulls', { title: 'A change', head, base: 'main' })).body.number;
    },
    setPolicy: (policy) =>
      person.push('main', (read) => ({
        [CONFIG]: `${read(CONFIG).replace(/^policy:.*\n/m, '')}policy: ${JSON.stringify(policy)}\n`,
      })),
    /** The outcome's comment, once there is one that does not begin with `earlier`. */
    outcome: (number, earlier?) =>
      eventually(async () => {
        const body = await comment(number);
        if (!body || (earlier && body.startsWith(earlier))) throw new Error(`the outcome is still: ${body}`);
        return body;
      }),
    /** Waits until the app has looked at the cluster once from start to end. Each look begins at this controller. */
    async nextLook(controllerPath) {
      const { auditEvents, usernames } = world.cluster;
      const looks = () =>
        auditEvents().filter(
          ({ user, requestURI }) => user.username === usernames.app && requestURI === controllerPath,
        ).length;
      const before = looks();
      await vi.waitFor(() => expect(looks()).toBeGreaterThan(before + 1), { timeout: 60_000, interval: 250 });
    },
    /** Moves the next sweep to so many seconds from now. */
    sweepIn: (seconds) =>
      sql(
        "update pgboss.job set start_after = now() + make_interval(secs => $1) where name = 'sweep' and state = 'created'",
        seconds,
      ),
    /** Has the app sweep from start to end, and do all that this queues. */
    async sweep() {
      const last = async () =>
        (await sql('select swept_at from proviso.repositories'))[0].swept_at?.getTime();
      const before = await last();
      await eventually(async () => {
        await this.sweepIn(0);
        expect(await last()).not.toBe(before);
      });
      const due =
        "select from pgboss.job where name = 'reconcile' and state < 'completed' and start_after <= now()";
      await eventually(async () => expect(await sql(due)).toEqual([]));
    },
    env,
    async audit(number) {
      const { stdout } = await proviso(['audit', '--pull-request', `${number}`], { env });
      return stdout.split('\n').filter((line) => /^\d+ \S+ (?:merge|outcome) /.test(line));
    },
  };
}

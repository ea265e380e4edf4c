import { setTimeout as sleep } from 'node:timers/promises';
import { tempDir, workTree } from './repo.ts';

const PATIENCE_MS = 90_000;

/** Asks until `probe` stops throwing, and less often as the wait grows, since asking takes time from the work. */
export async function eventually(probe): Promise<any> {
  const start = performance.now();
  for (;;) {
    try {
      return await probe();
    } catch (error) {
      const waited = performance.now() - start;
      if (waited > PATIENCE_MS) throw error;
      await sleep(Math.min(50 + waited / 3, 500));
    }
  }
}

/** The stand-in as a person sees it. */
export function asPerson(github, user = 'approver') {
  async function call(route, body?) {
    const [method, path] = route.split(' ');
    const headers = { authorization: `Bearer ${github.userTokens[user]}` };
    const response = await fetch(`${github.api}/repos/${github.repository}${path}`, {
      method,
      headers,
      ...(body && { body: JSON.stringify(body) }),
    });
    const text = await response.text();
    return { status: response.status, body: text ? JSON.parse(text) : undefined };
  }
  const get = async (path) => (await call(`GET ${path}`)).body;
  const pull = (number) => get(`/pulls/${number}`);
  const checks = async (number, filter = 'latest') =>
    (await get(`/commits/${(await pull(number)).head.sha}/check-runs?filter=${filter}`)).check_runs;
  const comments = (number) => get(`/issues/${number}/comments?per_page=100`);

  async function clone(branch = 'main') {
    const tree = workTree(tempDir());
    await tree.transfer('clone', '--quiet', '--branch', branch, github.cloneUrl, '.');
    return tree;
  }
  return {
    call,
    pull,
    checks,
    comments,
    clone,
    card: async (number) => (await comments(number))[0].body,
    pulls: () => get('/pulls?state=all&per_page=100'),
    branches: () =>
      workTree(github.gitDir).git('for-each-ref', '--format=%(refname:short)', 'refs/heads').split('\n'),
    /** Waits for the latest check run to have this conclusion; null is pending. */
    checkBecomes: (number, conclusion) =>
      eventually(async () => {
        const [run] = await checks(number);
        if (run?.conclusion !== conclusion)
          throw new Error(`the check is ${run?.conclusion}: ${run?.output.title}`);
        return run;
      }),
    async push(branch, change) {
      const tree = await clone(branch);
      const sha = tree.commit(
        typeof change === 'function' ? change((path) => tree.read('HEAD', path)) : change,
      );
      await tree.transfer('push', '--quiet');
      return sha;
    },
  };
}

import { Hono } from 'hono';
import { expect, onTestFinished, test } from 'vitest';
import { listenOnLoopback } from '../../lab/github/loopback.ts';
import { Clients } from '../../src/github/client.ts';
import { lastOwnComment } from '../../src/github/listings.ts';

/** A client of a server that has one answer, and the statuses with which it gave it. */
async function answering(body) {
  const server = await listenOnLoopback();
  onTestFinished(server.close);
  const statuses: number[] = [];
  const routes = new Hono().get('*', (c) => {
    const reply = c.req.header('if-none-match') ? c.body(null, 304) : c.json(body, 200, { etag: '"same"' });
    statuses.push(reply.status);
    return reply;
  });
  server.serve(routes.fetch);
  return { api: new Clients(server.url).open('', 'token', (_call, send) => send()), statuses };
}

test("a listing as large as GitHub's own is not read twice", async () => {
  const page = Array.from({ length: 29 }, (_, id) => ({
    id,
    repository: 'its many addresses '.repeat(2000),
  }));
  const { api, statuses } = await answering(page);
  await api.request('GET /large');
  expect((await api.request('GET /large')).data).toEqual(page);
  expect(statuses).toEqual([200, 304]);
});

test("a new store looks back to the app's last comment before it, whatever it has written itself", async () => {
  const [before, made, since] = ['10:00', '11:00', '11:01'].map((time) => `2026-01-01T${time}:00Z`);
  const { api } = await answering(
    [since, before].map((created_at) => ({ created_at, user: { login: 'own[bot]' } })),
  );
  const repo: any = { api, at: { owner: 'a', repo: 'b' }, botLogin: 'own[bot]' };
  expect(await lastOwnComment(repo, Date.parse(made))).toBe(Date.parse(before));
});

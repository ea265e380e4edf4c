import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { Client } from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startCluster } from '../../lab/cluster.ts';
import { startPostgres } from '../../lab/postgres.ts';
import { runCommand } from '../../lab/process/command.ts';
import { startOnFreePort } from '../../lab/process/service.ts';
import { scratchFolder } from '../support/scratch.ts';

function stubEnv(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test('a failed start names the program and shows its last lines', async () => {
  const dir = scratchFolder();
  mkdirSync(join(dir, 'bin'));
  writeFileSync(join(dir, 'bin/kube-apiserver'), '#!/bin/sh\necho "$1"; echo out of luck >&2', {
    mode: 0o755,
  });
  stubEnv('PATH', join(dir, 'bin') + delimiter + process.env.PATH);

  const { message } = await startCluster(dir).catch((error) => error);
  expect(message).toMatch(/^kube-apiserver ended before it was ready.*out of luck$/s);
  const etcd = /--etcd-servers=(\S+)/.exec(message)[1];
  await expect(fetch(`${etcd}/health`)).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });
});

test('a missing program is named', async () => {
  const dir = scratchFolder();
  stubEnv('PATH', dir);
  await expect(startCluster(dir)).rejects.toThrow('etcd is not on PATH');
});

test('a service that loses the race for its port takes another', async () => {
  const dir = scratchFolder();
  const rival = createServer();
  onTestFinished(() => void rival.close());
  const service = await startOnFreePort(async (port) => {
    if (!rival.listening) await once(rival.listen(port, '127.0.0.1'), 'listening');
    const args = ['--bind', '127.0.0.1', '--port', `${port}`];
    return { name: 'redis', command: 'redis-server', args, dir, ready: /Ready to accept/ };
  });
  onTestFinished(service.stop);
  expect(service.port).not.toBe(rival.address().port);
});

test("the user's environment does not reach a lab program", async () => {
  stubEnv('DATABASE_URL', 'postgres://production');
  expect(await runCommand('env', [], { dir: scratchFolder() })).not.toContain('production');
});

test('PostgreSQL answers until it is stopped', async () => {
  const { url, stop } = await startPostgres();
  onTestFinished(stop);
  const client = await new Client(url).connect();
  expect((await client.query('select current_user')).rows).toEqual([{ current_user: 'proviso' }]);
  await client.end();
  await stop();
  await expect(new Client(url).connect()).rejects.toThrow('ECONNREFUSED');
});

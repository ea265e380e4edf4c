import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../src/cluster/cluster.ts';
import { object } from '../support/manifests.ts';

test('a list that breaks off leaves the objects to be read one by one', async () => {
  const server = createServer(({ url = '' }, response) => {
    const resources = [{ kind: 'ConfigMap', name: 'configmaps', namespaced: true }];
    const body = url === '/api/v1' ? { resources } : { metadata: { name: url.split('/').at(-1) } };
    response.setHeader('content-type', 'application/json');
    if (url.includes('limit=')) response.write('{"items": [', () => response.destroy());
    else response.end(JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const cluster = new Cluster({ server: `http://127.0.0.1:${port}`, options: {} } as any);

  const names = Array.from({ length: 10 }, (_, index) => `map-${index}`);
  const lives = await Promise.all(names.map((name) => cluster.live(object('ConfigMap', name, {}))));
  expect(lives.map((live) => live?.metadata.name)).toEqual(names);
});

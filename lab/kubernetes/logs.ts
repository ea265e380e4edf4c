import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:https';
import { join } from 'node:path';
import { LOOPBACK } from '../process/service.ts';
import type { KubeApi } from './api.ts';

const NODE = 'lab-logs';

export interface LogOf {
  namespace: string;
  pod: string;
  container: string;
  previous?: boolean;
}

export interface Logs {
  /** Adds lines to a container's log. Its pod moves to a node that exists only once this has been called. */
  write: (log: LogOf, lines: string[], at?: Date) => Promise<void>;
  stop: () => Promise<void>;
}

/** The kubelet's `/containerLogs`, which the real API server calls. It borrows that server's certificate from `dir`. */
export function serveLogs(api: KubeApi, dir: string): Logs {
  const logs = new Map<string, { at: Date; line: string }[]>();
  let started: Promise<Server> | undefined;

  function answer({ pathname, searchParams: query }: URL): Buffer | undefined {
    const earliest = Date.now() - Number(query.get('sinceSeconds') ?? Infinity) * 1000;
    const lines = logs
      .get(`${pathname} ${query.get('previous') === 'true'}`)
      ?.slice(-Number(query.get('tailLines') ?? Infinity))
      .filter(({ at }) => at.getTime() >= earliest)
      .map(({ at, line }) => `${query.has('timestamps') ? `${at.toISOString()} ` : ''}${line}\n`);
    return lines && Buffer.from(lines.join('')).subarray(0, Number(query.get('limitBytes') ?? Infinity));
  }

  async function start(): Promise<Server> {
    const [cert, key] = ['crt', 'key'].map((ending) => readFileSync(join(dir, `apiserver.${ending}`)));
    const server = createServer({ cert, key }, (request, response) => {
      const log = answer(new URL(request.url ?? '', `https://${LOOPBACK}`));
      response.writeHead(log ? 200 : 400, { 'content-type': 'text/plain' }).end(log ?? 'container not found');
    }).listen(0, LOOPBACK);
    await once(server, 'listening');
    const address = server.address();
    await api.create('/api/v1/nodes', {
      metadata: { name: NODE },
      // Keeps DaemonSets off it.
      spec: { taints: [{ key: NODE, effect: 'NoSchedule' }] },
      status: {
        addresses: [{ type: 'InternalIP', address: LOOPBACK }],
        daemonEndpoints: { kubeletEndpoint: { Port: typeof address === 'object' && address?.port } },
      },
    });
    return server;
  }

  return {
    async write({ namespace, pod, container, previous = false }, lines, at = new Date()): Promise<void> {
      await (started ??= start());
      const key = `/containerLogs/${namespace}/${pod}/${container} ${previous}`;
      logs.set(key, [...(logs.get(key) ?? []), ...lines.map((line) => ({ at, line }))]);
      const path = `/api/v1/namespaces/${namespace}/pods/${pod}`;
      const { spec } = await api.get<{ spec: { nodeName?: string } }>(path);
      if (!spec.nodeName)
        await api.create(`${path}/binding`, { metadata: { name: pod }, target: { name: NODE } });
    },
    async stop(): Promise<void> {
      (await started)?.close().closeAllConnections();
    },
  };
}

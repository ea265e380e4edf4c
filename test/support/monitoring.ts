import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { flags, LOOPBACK, startOnFreePort, startService } from '../../lab/process/service.ts';
import { yaml } from './manifests.ts';

/** A server on loopback. `answer` is given each request with its body, and returns a status or a text. */
export async function startListener(answer: (request) => unknown) {
  async function respond(request, response) {
    const reply = await text(request)
      .then((body) => answer({ path: request.url, headers: request.headers, body }))
      .catch(() => 500);
    if (typeof reply === 'number') response.statusCode = reply;
    response.end(typeof reply === 'string' ? reply : undefined);
  }
  const server = createServer((...exchange) => void respond(...exchange)).listen(0, LOOPBACK);
  await once(server, 'listening');
  const address = `${LOOPBACK}:${(server.address() as any).port}`;
  return { address, url: `http://${address}`, stop: async () => server.close().closeAllConnections() };
}

function fileIn(dir, name, content) {
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, name), yaml(content));
  return join(dir, name);
}

/** The real Alertmanager, which sends every alert to one webhook at once. */
export function startAlertmanager(dir, { port, url, token }) {
  const webhook = { url, send_resolved: true, http_config: { authorization: { credentials: token } } };
  const config = fileIn(dir, 'alertmanager.yml', {
    route: { receiver: 'proviso', group_by: ['alertname'], group_wait: '0s', group_interval: '1s' },
    receivers: [{ name: 'proviso', webhook_configs: [webhook] }],
  });
  const args = flags({
    'config.file': config,
    'storage.path': join(dir, 'data'),
    'web.listen-address': `${LOOPBACK}:${port}`,
    'cluster.listen-address': '',
  });
  return startService({ name: 'alertmanager', command: 'alertmanager', dir, args, ready: /Listening on/ });
}

/** The real Prometheus, which scrapes one address and evaluates its rules every second. */
export async function startPrometheus(dir, { scrapes, rules, alertmanager }) {
  const config = fileIn(dir, 'prometheus.yml', {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [fileIn(dir, 'rules.yml', { groups: [{ name: 'shop', rules }] })],
    alerting: { alertmanagers: [{ static_configs: [{ targets: [alertmanager] }] }] },
    scrape_configs: [{ job_name: 'shop', static_configs: [{ targets: [scrapes] }] }],
  });
  const { port, stop } = await startOnFreePort((free) => ({
    name: 'prometheus',
    command: 'prometheus',
    dir,
    args: flags({
      'config.file': config,
      'storage.tsdb.path': join(dir, 'data'),
      'web.listen-address': `${LOOPBACK}:${free}`,
    }),
    ready: /Server is ready/,
  }));
  return { url: `http://${LOOPBACK}:${port}`, stop };
}

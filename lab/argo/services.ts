import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Own } from '../process/parts.ts';
import { flags, LOOPBACK, startOnFreePort, startService } from '../process/service.ts';
import { LAZY_GO } from '../short-lived.ts';

/** Starts Redis, the repo-server and the application controller; the last two are one binary. */
export async function startArgoServices(own: Own, dir: string, kubeconfig: string): Promise<void> {
  const empty = join(dir, 'empty');
  mkdirSync(empty, { recursive: true });
  const password = randomUUID();

  const cache = own(
    await startOnFreePort((port) => ({
      name: 'redis',
      command: 'redis-server',
      args: ['--bind', LOOPBACK, '--port', `${port}`, '--save', '', '--requirepass', password],
      dir,
      ready: /Ready to accept connections/,
    })),
  );
  const redis = `${LOOPBACK}:${cache.port}`;
  const component = (
    name: string,
  ): { name: string; command: string; dir: string; env: NodeJS.ProcessEnv } => ({
    name,
    command: 'argocd',
    dir,
    env: {
      ...LAZY_GO,
      ARGOCD_BINARY_NAME: name,
      REDIS_PASSWORD: password,
      ARGOCD_GPG_ENABLED: 'false',
      ARGOCD_PLUGINSOCKFILEPATH: empty,
      ARGOCD_TLS_DATA_PATH: empty,
      ARGOCD_SSH_DATA_PATH: empty,
      // By default every lab on the machine would share one socket.
      ARGOCD_ASK_PASS_SOCK: join(dir, 'ask-pass.sock'),
      // Spares a DNS query for the repo-server's gRPC settings.
      GRPC_ENABLE_TXT_SERVICE_CONFIG: 'false',
    },
  });

  const repoServer = own(
    await startOnFreePort((port) => ({
      ...component('argocd-repo-server'),
      args: flags({
        address: LOOPBACK,
        port,
        'metrics-address': LOOPBACK,
        'metrics-port': 0,
        'disable-tls': true,
        redis,
      }),
      ready: /"msg":"starting grpc server"/,
    })),
  );
  own(
    await startService({
      ...component('argocd-application-controller'),
      args: flags({
        kubeconfig,
        namespace: 'argocd',
        'repo-server': `${LOOPBACK}:${repoServer.port}`,
        'repo-server-plaintext': true,
        redis,
        // The lab's one listener beyond loopback. It has no address flag, and the controller exits without it.
        'metrics-port': 0,
      }),
      ready: /Starting configmap\/secret informers/,
    }),
  );
}

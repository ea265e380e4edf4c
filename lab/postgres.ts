import { randomUUID } from 'node:crypto';
import { chownSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runCommand, tryCommand } from './process/command.ts';
import { findProgram } from './process/environment.ts';
import { assemble, ownTempFolder } from './process/parts.ts';
import {
  flags,
  LOOPBACK,
  type Service,
  type ServiceOptions,
  startOnFreePort,
  startService,
} from './process/service.ts';

const NOBODY = 65_534;
// With mmap, a killed server leaves nothing in /dev/shm.
const SERVER_SETTINGS = flags({ fsync: 'off', dynamic_shared_memory_type: 'mmap', max_connections: 300 });

export interface LabPostgres {
  url: string;
  /** Stops it with no checkpoint, so that it comes back through crash recovery. */
  restart: (whileDown: () => Promise<unknown>) => Promise<void>;
  stop: () => Promise<void>;
}

/** Starts an empty PostgreSQL on loopback. `stop` removes its data. */
export function startPostgres(): Promise<LabPostgres> {
  return assemble(async (own) => {
    const dir = ownTempFolder(own, 'proviso-postgres-');
    const [initdb, postgres] = [findProgram('initdb'), findProgram('postgres')];
    const [pgdata, pwfile, password] = [join(dir, 'data'), join(dir, 'password'), randomUUID()];
    writeFileSync(pwfile, password);

    // PostgreSQL refuses to run as root.
    const isRoot = process.getuid?.() === 0;
    if (isRoot) for (const path of [dir, pwfile]) chownSync(path, NOBODY, NOBODY);
    const [command, prefix] = isRoot ? ['setpriv', await asNobody(postgres, dir)] : ['env', []];

    const settings = flags({ pgdata, pwfile, username: 'proviso', auth: 'scram-sha-256', encoding: 'UTF8' });
    await runCommand(command, [...prefix, initdb, ...settings, '--no-sync'], { dir });
    const describe = (port: number): ServiceOptions => ({
      name: 'postgres',
      command,
      args: [
        ...prefix,
        postgres,
        '-D',
        pgdata,
        '-h',
        LOOPBACK,
        '-p',
        `${port}`,
        '-k',
        '',
        ...SERVER_SETTINGS,
      ],
      dir,
      ready: /ready to accept connections/,
      // Lets it free its shared memory.
      stopSignal: 'SIGINT',
    });
    const { port, ...first } = own(await startOnFreePort(describe));
    let server: Service = first;
    return {
      url: `postgres://proviso:${password}@${LOOPBACK}:${port}/postgres`,
      async restart(whileDown: () => Promise<unknown>): Promise<void> {
        await server.crash('SIGQUIT');
        await whileDown();
        server = own(await startService(describe(port)));
      },
    };
  });
}

/**
 * Arguments for setpriv. Root's cache is closed to other users, and conda's PostgreSQL cannot be moved
 * out of it, so the server keeps the least capability that lets it in. Docker offers only the last.
 */
async function asNobody(postgres: string, dir: string): Promise<string[]> {
  const user = [...flags({ reuid: NOBODY, regid: NOBODY }), '--clear-groups'];
  const keeping = (capability: string): string[] => [
    ...user,
    ...flags({ 'inh-caps': capability, 'ambient-caps': capability, securebits: '+no_setuid_fixup' }),
  ];
  for (const args of [user, keeping('+dac_read_search')]) {
    const { status } = await tryCommand('setpriv', [...args, 'test', '-r', postgres], { dir });
    if (status === 0) return args;
  }
  return keeping('+dac_override');
}

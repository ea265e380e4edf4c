import { availableParallelism } from 'node:os';
import { LIMITS } from '../util/limits.ts';

interface Command {
  program: string;
  args: readonly string[];
  env: NodeJS.ProcessEnv;
}

// Each thread's stack counts as memory, and Go would start some for every core of a large machine.
const THREADS = Math.min(availableParallelism(), 4);
// Go reserves this much address space that it never uses.
const RESERVED_BYTES = 1536 * 1024 * 1024;

/**
 * The same command under the kernel's limits, which hold even while this process is busy or after it has died.
 * Node cannot set them, so a shell does and then becomes the program. The limit on data is the exact one; that on
 * addresses catches one huge allocation, which some kernels do not count as data. A lower limit that is set stays.
 */
export function confined({ program, args, env }: Command, memoryBytes: number, seconds: number): Command {
  const limits = {
    d: memoryBytes / 1024,
    v: (memoryBytes + RESERVED_BYTES) / 1024,
    t: Math.ceil(seconds * THREADS) + 1,
    // This limits the size of a file, such as a download. It counts blocks of 512 bytes.
    f: (4 * LIMITS.renderedBytes) / 512,
    c: 0,
  };
  const settings = Object.entries(limits).map(([flag, value]) => `ulimit -${flag} ${value} 2>/dev/null; `);
  return {
    program: '/bin/sh',
    args: ['-c', `${settings.join('')}exec "$@"`, 'sh', program, ...args],
    // Near the limit, Go then collects its garbage instead of asking for more.
    env: { ...env, GOMAXPROCS: `${THREADS}`, GOMEMLIMIT: `${memoryBytes * 0.75}`, MALLOC_ARENA_MAX: '1' },
  };
}

/** Recognises the out-of-memory messages of the Go and C++ runtimes. */
export function ranOutOfMemory(stderr: string): boolean {
  return /^(?:fatal error|runtime(?:\/cgo)?): .{0,80}(?:out of memory|cannot allocate memory|pthread_create failed)|std::bad_alloc|memory allocation error/m.test(
    stderr,
  );
}

import { closeSync, fsyncSync, openSync, readdirSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { NodeFS } from '@electric-sql/pglite/nodefs';
import pLimit from 'p-limit';

/** The part of Emscripten's file layer that its types leave out. */
interface NodeFiles {
  realPath(node: unknown): string;
  tryFSOperation(operation: () => unknown): unknown;
  stream_ops: { fsync?(stream: { nfd?: number; node: unknown }): number };
}

// PostgreSQL looks for files that need not be there, and makes folders that may be.
const EXPECTED = /^(?:ENOENT|EEXIST|EINVAL|EISDIR|ENOTDIR|ENOTEMPTY)$/;

/** PGlite's own file layer takes `fsync` for a no-op. This one passes it on to the disk. */
export class SyncedFiles extends NodeFS {
  /** A failure of the machine, such as a full disk, as opposed to one of the store's contents. */
  hostFault: Error | undefined;

  override async init(...parameters: Parameters<NodeFS['init']>): ReturnType<NodeFS['init']> {
    const { emscriptenOpts } = await super.init(...parameters);
    emscriptenOpts.preRun?.push(({ NODEFS }) => this.#extend(NODEFS));
    return { emscriptenOpts };
  }

  #extend(files: NodeFiles): void {
    const translate = files.tryFSOperation.bind(files);
    files.tryFSOperation = (operation) =>
      translate(() => {
        try {
          return operation();
        } catch (error) {
          if (error instanceof Error && 'code' in error && !EXPECTED.test(String(error.code)))
            this.hostFault = error;
          throw error;
        }
      });
    files.stream_ops.fsync = ({ nfd, node }) => {
      files.tryFSOperation(() => (nfd === undefined ? sync(files.realPath(node)) : fsyncSync(nfd)));
      return 0;
    };
  }
}

function sync(path: string): void {
  const descriptor = openSync(path, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** PGlite copies a new store into place without syncing it. Many at once share the file system's commits. */
export async function syncTree(dir: string): Promise<void> {
  await pLimit(32).map(
    ['..', '.', ...readdirSync(dir, { recursive: true, encoding: 'utf8' })],
    async (name) => {
      const file = await open(join(dir, name));
      await file.sync().finally(() => file.close());
    },
  );
}

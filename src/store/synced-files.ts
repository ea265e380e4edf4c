import { closeSync, fsyncSync, openSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { NodeFS } from '@electric-sql/pglite/nodefs';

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

export function sync(path: string): void {
  const descriptor = openSync(path, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function syncTree(dir: string): void {
  for (const name of ['', ...readdirSync(dir, { recursive: true, encoding: 'utf8' })]) sync(join(dir, name));
}

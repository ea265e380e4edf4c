import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { Socket } from 'node:net';
import { ProvisoError } from '../util/errors.ts';
import { describeBytes, LIMITS } from '../util/limits.ts';

export interface GitObject {
  oid: string;
  bytes: Buffer;
}

interface Waiter {
  name: string;
  resolve: (object: GitObject | undefined) => void;
  reject: (error: Error) => void;
}

interface Body {
  oid: string;
  size: number;
  /** Bytes still to come, with the newline that ends an object. */
  missing: number;
  chunks: Buffer[];
}

const IDLE_MILLISECONDS = 10_000;

/**
 * Serves many reads from one `git cat-file --batch`, since walking a tree would otherwise start a process for each
 * file.
 */
export class ObjectReader {
  readonly #cwd: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #failure: (error: ProvisoError) => Error;
  #child: ChildProcessWithoutNullStreams | undefined;
  #idle: NodeJS.Timeout | undefined;
  #idleMilliseconds = IDLE_MILLISECONDS;
  #waiters: Waiter[] = [];
  #header = '';
  #body: Body | undefined;

  constructor(cwd: string, env: NodeJS.ProcessEnv, failure = (error: ProvisoError): Error => error) {
    this.#failure = failure;
    this.#cwd = cwd;
    this.#env = env;
  }

  /** `name` is anything that Git resolves to an object, on one line. */
  read(name: string): Promise<GitObject | undefined> {
    if (/[\n\r\0]/.test(name)) return Promise.resolve(undefined);
    const child = (this.#child ??= this.#start());
    clearTimeout(this.#idle);
    keepProcessAlive(child, true);
    // The names that are asked for in one tick of the event loop are sent in one write.
    if (!child.stdin.writableCorked) {
      child.stdin.cork();
      process.nextTick(() => child.stdin.uncork());
    }
    child.stdin.write(`${name}\n`);
    return new Promise((resolve, reject) => this.#waiters.push({ name, resolve, reject }));
  }

  /** Ends the process once it is idle, because it would keep removed packs open and so hold their disk space. */
  renew(): void {
    this.#idleMilliseconds = 0;
    if (this.#waiters.length === 0) this.#becomeIdle();
  }

  #start(): ChildProcessWithoutNullStreams {
    this.#idleMilliseconds = IDLE_MILLISECONDS;
    const child = spawn('git', ['cat-file', '--batch'], { cwd: this.#cwd, env: this.#env });
    let complaint = '';
    const fail = (): void => {
      if (this.#child !== child) return;
      const error = new ProvisoError('git-failed', `Git cannot read ${this.#cwd}: ${complaint.trim()}`);
      for (const waiter of this.#waiters.splice(0)) waiter.reject(this.#failure(error));
      this.#child = this.#body = undefined;
      this.#header = '';
    };
    child.on('error', (error) => (complaint += error.message)).on('close', fail);
    child.stdin.on('error', () => undefined);
    child.stderr.on('data', (chunk: Buffer) => (complaint = (complaint + chunk.toString()).slice(-500)));
    child.stdout.on('data', (chunk: Buffer) => this.#child === child && this.#receive(chunk));
    return child;
  }

  #receive(chunk: Buffer): void {
    let rest = chunk;
    while (rest.length > 0) rest = this.#body ? this.#takeBody(this.#body, rest) : this.#takeHeader(rest);
    if (this.#waiters.length === 0) this.#becomeIdle();
  }

  #takeHeader(bytes: Buffer): Buffer {
    const end = bytes.indexOf('\n');
    this.#header += bytes.toString('utf8', 0, end < 0 ? undefined : end);
    if (end < 0) return Buffer.alloc(0);
    const [, oid, size] = /^([\da-f]+) \w+ (\d+)$/.exec(this.#header) ?? [];
    this.#header = '';
    if (oid === undefined) this.#waiters.shift()?.resolve(undefined);
    else if (Number(size) > LIMITS.fileBytes) return this.#skipLargeObject();
    else this.#body = { oid, size: Number(size), missing: Number(size) + 1, chunks: [] };
    return bytes.subarray(end + 1);
  }

  #takeBody(body: Body, bytes: Buffer): Buffer {
    const part = bytes.subarray(0, body.missing);
    body.chunks.push(part);
    body.missing -= part.length;
    if (body.missing === 0) {
      this.#body = undefined;
      this.#waiters.shift()?.resolve({ oid: body.oid, bytes: Buffer.concat(body.chunks, body.size) });
    }
    return bytes.subarray(part.length);
  }

  /**
   * Refuses an object that is too large. Git would still send all of it, so the waiting reads move to a new
   * process.
   */
  #skipLargeObject(): Buffer {
    const [refused, ...others] = this.#waiters.splice(0);
    this.#child?.kill('SIGKILL');
    this.#child = undefined;
    refused?.reject(new ProvisoError('too-large', `larger than ${describeBytes(LIMITS.fileBytes)}`));
    for (const { name, resolve, reject } of others) this.read(name).then(resolve, reject);
    return Buffer.alloc(0);
  }

  // An idle reader neither keeps the process alive nor outlives its use for long.
  #becomeIdle(): void {
    const child = this.#child;
    if (child) keepProcessAlive(child, false);
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => {
      this.#child = undefined;
      child?.stdin.end();
    }, this.#idleMilliseconds).unref();
  }
}

function keepProcessAlive(child: ChildProcessWithoutNullStreams, isNeeded: boolean): void {
  for (const handle of [child, ...child.stdio.filter((stream) => stream instanceof Socket)]) {
    if (isNeeded) handle.ref();
    else handle.unref();
  }
}

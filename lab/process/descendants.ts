import { closeSync, openSync, readdirSync, readSync } from 'node:fs';

// `readFileSync` would allocate 64 KiB for each of these files, which have no size.
const buffer = Buffer.alloc(512);

/** The processes that this one started, directly or not, as Linux shows them. */
export class Descendants {
  /** By process id. */
  #isOurs = new Map<string, boolean>();
  #lastRunning = '';

  /** Whether one is on a processor, or waits for one or for the disk. */
  isAnyRunning(): boolean {
    if (this.#lastRunning && isRunning(this.#lastRunning)) return true;
    this.#lastRunning = this.#list().find(isRunning) ?? '';
    return this.#lastRunning !== '';
  }

  /** Of this process and all below it, the ended ones included. */
  cpuSeconds(): number {
    const ticks = [`${process.pid}`, ...this.#list()].flatMap((pid) => statOf(pid).slice(11, 15));
    return ticks.reduce((total, each) => total + Number(each), 0) / 100;
  }

  #list(): string[] {
    const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
    this.#isOurs = new Map(pids.map((pid) => [pid, this.#descends(pid)]));
    return pids.filter((pid) => this.#isOurs.get(pid));
  }

  #descends(pid: string): boolean {
    const known = this.#isOurs.get(pid);
    if (known !== undefined) return known;
    const [, parent = '0'] = statOf(pid);
    return parent === `${process.pid}` || (parent !== '0' && this.#descends(parent));
  }
}

function isRunning(pid: string): boolean {
  const [state] = statOf(pid);
  return state === 'R' || state === 'D';
}

/** The fields after the program's name, or none once it has ended. */
function statOf(pid: string): string[] {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(`/proc/${pid}/stat`, 'r');
    const line = buffer.toString('latin1', 0, readSync(descriptor, buffer));
    return line.slice(line.lastIndexOf(')') + 2).split(' ', 15);
  } catch {
    return [];
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

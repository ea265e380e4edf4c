import { readFileSync, writeFileSync } from 'node:fs';

/** In MiB, of resident memory. */
export interface Peaks {
  app: number;
  child: number;
  /** The most renderers that were seen at once, and how many there are now. */
  renderers: number;
  renderersNow: number;
}

/** Reads the kernel's high-water marks of a process and of its children, from now on. */
export function watchMemory(pid: number): { peaks: () => Peaks; stop: () => Promise<void> } {
  // Starting the embedded store takes far more than serving does, and would hide any growth.
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
  const seen = { app: 0, child: 0, renderers: 0, renderersNow: 0 };
  function peaks(): Peaks {
    const children = read(`${pid}/task/${pid}/children`)
      .split(' ')
      .filter(Boolean)
      .map((child) => read(`${child}/status`));
    seen.app = Math.max(seen.app, peakIn(read(`${pid}/status`)));
    seen.child = Math.max(seen.child, ...children.map(peakIn));
    seen.renderersNow = children.filter((status) => /^Name:\t(?:helm|kustomize)$/m.test(status)).length;
    seen.renderers = Math.max(seen.renderers, seen.renderersNow);
    return { ...seen };
  }
  const timer = setInterval(peaks, 25);
  return { peaks, stop: async () => clearInterval(timer) };
}

function peakIn(status: string): number {
  return Math.round(Number(/^VmHWM:\s+(\d+)/m.exec(status)?.[1] ?? 0) / 1024);
}

/** Empty once the process has ended. */
function read(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'latin1');
  } catch {
    return '';
  }
}

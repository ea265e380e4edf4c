import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export interface HostileInput {
  name: string;
  /** Puts it into a work tree. `copy` makes each arrival differ, so that none is answered from a cache. */
  write: (dir: string, copy: number) => void;
  /** What its refusal must say. */
  cause: RegExp;
  /** It may have to wait for one time limit of a renderer: its own, or that of one ahead of it. */
  isSlow?: true;
}

export const CANARY = 'the-canary-was-read';
export const OUT_OF_TIME = /did not finish in \d+ s/;

export function configMap(name: string, value: string): string {
  return `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}, namespace: demo}\ndata: {value: "${value}"}\n`;
}

/** Nine to the power of thirty values, in two kilobytes. */
export function aliasBomb(): string {
  const level = (n: number): string => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`).join()}]\n`;
  return `a0: &a0 x\n${Array.from({ length: 30 }, (_, n) => level(n)).join('')}`;
}

export function hundredMegabytes(): string {
  return configMap('huge', 'x'.repeat(100_000_000));
}

const SPINS = `${'{{ range until 100000 }}'.repeat(3)}${'{{ end }}'.repeat(3)}`;
const EATS = '{{ $text := "x" }}{{ range until 40 }}{{ $text = print $text $text }}{{ end }}';

/** `canary` is a manifest outside the repository. */
export function inputsFor(canary: string): HostileInput[] {
  const file =
    (path: string, text: () => string): HostileInput['write'] =>
    (dir, copy) =>
      writeFileSync(join(dir, path), `${text()}\n# ${copy}\n`);
  const bomb = (): string => configMap('bomb', '') + aliasBomb();
  return [
    { name: 'alias bomb', write: file('plain/bomb.yaml', bomb), cause: /aliases expand to too much data/ },
    {
      name: 'alias bomb for Kustomize',
      write: file('built/map.yaml', bomb),
      cause: /aliases expand to too much data/,
    },
    {
      name: 'alias bomb for Helm',
      write: file('chart/values.yaml', aliasBomb),
      cause: /aliases expand to too much data|excessive aliasing/,
    },
    {
      name: '100 MB manifest',
      write: file('plain/huge.yaml', hundredMegabytes),
      cause: /larger than 16 MiB/,
    },
    {
      name: 'link out of the checkout',
      write: (dir, copy) =>
        symlinkSync(copy % 2 ? canary : '../'.repeat(30) + canary, join(dir, 'plain/link.yaml')),
      cause: /leads out of the repository/,
    },
    {
      name: 'chart that spins',
      write: file('chart/templates/spins.yaml', () => SPINS),
      cause: OUT_OF_TIME,
      isSlow: true,
    },
    {
      name: 'chart that eats memory',
      write: file('chart/templates/eats.yaml', () => EATS),
      cause: /needed more than 1 GiB of memory/,
      isSlow: true,
    },
  ];
}

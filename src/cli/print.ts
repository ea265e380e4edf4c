import { visible } from '../card/inert.ts';
import { redact } from '../redact/redact.ts';

/** For lines that quote a repository or a server, neither of which may steer the terminal. */
export function printLines(lines: string[]): void {
  process.stdout.write(`${lines.map((line) => visible(redact(line)).replaceAll('\n', ' ')).join('\n')}\n`);
}

/** Ends a message of Git's wire protocol. */
export const FLUSH = '0000';
/** Parts a command from its arguments. */
export const DELIMITER = '0001';

export function packet(line: string): string {
  return `${(Buffer.byteLength(line) + 5).toString(16).padStart(4, '0')}${line}\n`;
}

/** The lines of the first message. Undefined where it is cut short, or is something else. */
export function linesOf(bytes: Buffer): string[] | undefined {
  const lines: string[] = [];
  for (let start = 0; ;) {
    const prefix = bytes.toString('latin1', start, start + 4);
    if (prefix === FLUSH) return lines;
    if (!/^[\da-f]{4}$/.test(prefix)) return undefined;
    const end = start + Math.max(4, Number.parseInt(prefix, 16));
    if (prefix !== DELIMITER) lines.push(bytes.toString('utf8', start + 4, end).replace(/\n$/, ''));
    start = end;
  }
}

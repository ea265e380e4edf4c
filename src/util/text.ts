import { ProvisoError } from './errors.ts';

// A byte order mark stays in the text, so that an edited file keeps it.
const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export function decodeText(bytes: Uint8Array, source: string): string {
  try {
    return UTF8.decode(bytes);
  } catch {
    const isUtf16 = (bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] === 0xfe && bytes[1] === 0xff);
    const found = isUtf16 ? 'is UTF-16' : 'is not valid UTF-8';
    throw new ProvisoError('bad-yaml', `${source}: the file ${found}; it must be saved as UTF-8`);
  }
}

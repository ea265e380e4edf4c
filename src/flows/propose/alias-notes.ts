import type { Snapshot } from '../../git/snapshot.ts';
import { listed, quoted } from '../../util/words.ts';

/** Says where an edit gave an alias a value of its own, since the rendered diff cannot show that. */
export async function aliasNotes(before: Snapshot, after: Snapshot): Promise<string[]> {
  const notes = [...after.edits].map(async ([path, text]) => {
    const entry = await before.entry(path);
    if (!entry || !text?.includes('&')) return [];
    const [old, current] = [marksIn(await before.text(entry)), marksIn(text)];
    const lost = (mark: string): boolean => (current.get(mark)?.length ?? 0) < (old.get(mark)?.length ?? 0);
    const cut = [...old.keys()].filter(
      (mark) => mark.startsWith('&') && !lost(mark) && lost(`*${mark.slice(1)}`),
    );
    return cut.length === 0
      ? []
      : `In ${quoted(path)}, a value no longer follows the anchor ${listed(cut.map(quoted))}, so that only what was asked for changes.`;
  });
  return (await Promise.all(notes)).flat();
}

function marksIn(text: string): Map<string, string[]> {
  return Map.groupBy(text.match(/(?<=[:,[-] +|\[)[&*][^\s,[\]{}]+/g) ?? [], (mark) => mark);
}

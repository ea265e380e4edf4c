import { isInert } from '../../footprint/inert-files.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import type { SourceDiff } from '../../model/facts.ts';
import type { UnitChange } from '../../render/reach.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { clipped } from '../../util/words.ts';

const MOST_FILES = 20;
const MOST_LINES = 40;
const LONGEST_LINE = 200;
const LONGEST_TEXT = 1_000_000;
/** A diff costs the square of this. */
const MOST_EDITS = 2000;

/** What changes in the files of targets that cannot be rendered, with credentials removed. */
export async function sourceDiffs(
  unrendered: readonly UnitChange[],
  before: Snapshot,
  after: Snapshot,
  changed: readonly string[],
  secrets: readonly string[],
): Promise<SourceDiff[]> {
  const units = unrendered.flatMap((change) =>
    [change.before, change.after].filter((unit) => unit !== undefined),
  );
  const paths = changed.filter(
    (path) => !isInert(path) && units.some(({ source }) => source.inputs.includeAny(new Set([path]))),
  );
  if (paths.length === 0) return [];
  const [{ structuredPatch }, { redactSource }] = await Promise.all([
    import('diff'),
    import('../../redact/source.ts'),
  ]);
  const diffs = paths.slice(0, MOST_FILES).map(async (path): Promise<SourceDiff[]> => {
    const [old, current] = await Promise.all([textAt(before, path), textAt(after, path)]);
    if (old === undefined || current === undefined) return [];
    const patch = structuredPatch('', '', old, current, '', '', {
      context: 2,
      maxEditLength: MOST_EDITS,
      stripTrailingCr: true,
    });
    if (!patch) return [];
    // The raw lines are compared, so that a hidden value is still seen to change.
    const [from = [], to = []] = [old, current].map((text) =>
      redactSource(path, text, secrets).split(/\r?\n/),
    );
    const lines = patch.hunks.flatMap(({ oldStart, newStart, lines: raw }) => {
      let [atOld, atNew] = [oldStart - 1, newStart - 1];
      return raw.flatMap(([mark]) => {
        if (mark === '-') return `- ${from[atOld++] ?? ''}`;
        if (mark === '\\') return [];
        if (mark === ' ') atOld++;
        return `${mark} ${to[atNew++] ?? ''}`;
      });
    });
    const shown = lines
      .slice(0, MOST_LINES)
      .map((line) => (line.length > LONGEST_LINE ? clipped(line, LONGEST_LINE) : line));
    return [{ path, lines: shown, omittedLines: lines.length - shown.length }];
  });
  return (await Promise.all(diffs)).flat();
}

/** Empty where there is no such file, and undefined where it is not text that can be shown. */
async function textAt(snapshot: Snapshot, path: string): Promise<string | undefined> {
  const entry = await snapshot.entry(path);
  if (!entry) return '';
  const text = entry.type === 'file' ? await attempt(snapshot.text(entry)) : undefined;
  return text instanceof ProvisoError || (text?.length ?? 0) > LONGEST_TEXT ? undefined : text;
}

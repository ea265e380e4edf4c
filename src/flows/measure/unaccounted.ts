import { isDeepStrictEqual } from 'node:util';
import { isInert } from '../../footprint/inert-files.ts';
import { CONFIG_PATH } from '../../model/config.ts';
import type { Gap } from '../../model/facts.ts';
import type { Layout, RenderUnit } from '../../render/layout.ts';
import type { UnitChange } from '../../render/reach.ts';
import { ProvisoError } from '../../util/errors.ts';
import { filterAsync } from '../../util/filter-async.ts';
import { listed, quoted } from '../../util/words.ts';
import { documentsAt } from './stray-files.ts';

function hasEffect({ difference }: UnitChange): boolean {
  return difference instanceof ProvisoError || difference.objects.length > 0;
}

/** What was not fetched may well read the file, and is named as unknown already. */
function lacksDownloads({ difference }: UnitChange): boolean {
  return !(difference instanceof ProvisoError) && difference.after.lacksDownloads;
}

/** Changed files that alter no rendering of a chart whose values nobody gave. Its real values may use them. */
export async function idleChartGaps(
  changes: readonly UnitChange[],
  before: Layout,
  after: Layout,
  changed: readonly string[],
): Promise<Gap[]> {
  const isGuessed = ({ target, source }: RenderUnit): boolean =>
    source.releases.length > 0 &&
    !target.controller &&
    (target.evidence !== 'declared' ||
      (!target.cluster?.root &&
        !after.config.targets.some(({ name, path }) => name === target.name && path !== undefined)));
  if (!changes.some(({ either }) => isGuessed(either))) return [];
  const idle = changed.filter((path) => {
    const users = changes.filter((change) =>
      [change.before, change.after].some((unit) => unit?.source.inputs.files.has(path)),
    );
    return (
      !isInert(path) &&
      users.length > 0 &&
      users.every((change) => isGuessed(change.either) && !hasEffect(change) && !lacksDownloads(change))
    );
  });
  const changesMeaning = async (path: string): Promise<boolean> => {
    if (!/\.ya?ml$/.test(path) || /(?:^|\/)templates\//.test(path)) return true;
    const [old, current] = await Promise.all([documentsAt(before, path), documentsAt(after, path)]);
    return !isDeepStrictEqual(old, current);
  };
  return (await filterAsync(idle, changesMeaning)).map((path) => ({
    subject: quoted(path),
    code: 'no-target',
    reason: `it alters nothing that its chart renders here, but no controller or entry in ${quoted(CONFIG_PATH)} says which values the chart is installed with`,
  }));
}

/** Folders that were measured by themselves. How many clusters get them is not known. */
export function unplacedGaps(changes: readonly UnitChange[], notFollowed: readonly string[]): Gap[] {
  return changes
    .filter((change) => change.either.target.evidence === 'unplaced' && hasEffect(change))
    .map(({ either }) => ({
      subject: `Target ${quoted(either.target.name)}`,
      code: 'no-target',
      reason: `it is measured by itself, since what deploys it may be something that Proviso cannot follow: ${listed([...notFollowed], 2)}`,
    }));
}

import { isCodeFile, isVarFile, isWithin, joined } from '../../edit/hcl/configuration.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import type { Workspace } from '../../model/terraform.ts';
import { isAboutContent } from './configuration.ts';

const RELATIVE_PATH = /(?<![\w.])\.\.?(?:\/[^\s"'$%*?[{\\]*|(?="))/g;
/** A path that is spelt with escapes, or climbs from a place that only the parser can work out. */
const UNCLEAR_PATH = /\\[uU]0|\.\\|\\\/|(?<!path\.(?:module|root|cwd))\}\/?\.\./;

/** A look at the text alone, which errs towards yes: could the workspace read any of these files? */
export async function mayRead(
  snapshot: Snapshot,
  workspace: Workspace,
  paths: readonly string[],
): Promise<boolean> {
  const root = workspace.path;
  const listed = [...workspace.varFiles, ...workspace.backendConfig].map((name) => joined(root, name));
  const places = new Set([root, ...listed]);
  try {
    for (const place of places) {
      if (paths.some((path) => path.startsWith(place) || isWithin(place, path))) return true;
      if (place.startsWith('..')) continue;
      const entry = await snapshot.resolve(place);
      if (!entry) continue;
      if (entry.path !== place) return true;
      for (const file of entry.type === 'folder' ? await snapshot.walk(place) : [entry]) {
        if (file.type === 'link') return true;
        const folder = joined(file.path, '..');
        // A script may load what is beside it.
        if (file === entry && !listed.includes(place)) places.add(folder);
        if (
          file.type !== 'file' ||
          !(isCodeFile(file.path) || isVarFile(file.path) || listed.includes(place))
        )
          continue;
        const text = await snapshot.text(file);
        if (UNCLEAR_PATH.test(text)) return true;
        for (const [relative] of text.matchAll(RELATIVE_PATH))
          places.add(joined(folder, relative)).add(joined(root, relative));
      }
    }
    return false;
  } catch (error) {
    if (isAboutContent(error)) return true;
    throw error;
  }
}

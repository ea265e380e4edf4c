import { posix } from 'node:path';
import type { Entry, Snapshot } from '../../../git/snapshot.ts';
import { folderOf } from '../../../util/file-paths.ts';
import { type Json, type JsonObject, listAt, stringAt, valueAt } from '../../../util/json.ts';
import { distinct, quoted } from '../../../util/words.ts';
import {
  cannotFollow,
  checkCount,
  flattened,
  normalized,
  type ParameterSet,
  parseParameters,
} from './parameters.ts';
import { matchesWildcard } from '../../wildcard.ts';

const WILD = /[*?[\\]/;

/** The parameters of a Git directory or file generator, before its `values`. */
export async function gitParameters(
  git: JsonObject,
  snapshot: Snapshot,
  isGoTemplate: boolean,
): Promise<ParameterSet[]> {
  const prefix = stringAt(git, 'pathParamPrefix') ?? '';
  const place = (folder: string, filename?: string): JsonObject =>
    pathParameters(folder, filename, prefix, isGoTemplate);
  const directories = listAt(git, 'directories');
  if (directories.length > 0) {
    const folders = await chosen(directories, (glob) => foldersMatching(snapshot, '', glob.split('/')));
    return folders.map((folder) => ({ parameters: place(folder), files: [] }));
  }
  const items = listAt(git, 'files');
  if (items.length === 0) throw cannotFollow('a Git generator needs `directories` or `files`');
  const paths = await chosen(items, (glob) => filesMatching(snapshot, posix.normalize(glob)));
  const sets = paths.map(async (path) => {
    const links: Entry[] = [];
    const entry = await snapshot.resolve(path, links);
    if (entry?.type !== 'file') throw cannotFollow(`${quoted(path)} is not a file`);
    const files = distinct([...links, entry].map((each) => each.path));
    const where = place(posix.dirname(path), posix.basename(path));
    return parseParameters(await snapshot.text(entry), path).map((content) => ({
      parameters: { ...(isGoTemplate ? content : flattened(content)), ...where },
      files,
    }));
  });
  return (await Promise.all(sets)).flat();
}

/** An exclusion wins wherever it stands in the list. */
async function chosen(items: Json[], find: (glob: string) => Promise<string[]>): Promise<string[]> {
  const matches = async (isExclusion: boolean): Promise<string[]> => {
    const wanted = items.filter((item) => (valueAt(item, 'exclude') === true) === isExclusion);
    return (await Promise.all(wanted.map((item) => find(stringAt(item, 'path') ?? '')))).flat();
  };
  const excluded = new Set(await matches(true));
  const paths = distinct(await matches(false)).filter((path) => !excluded.has(path));
  checkCount(paths.length);
  return paths;
}

/** As Go's `path.Match`: `*` and `**` stay within one step. Argo CD does not see hidden folders. */
async function foldersMatching(
  snapshot: Snapshot,
  folder: string,
  [step, ...rest]: string[],
): Promise<string[]> {
  if (step === undefined) return [folder];
  const below = (await snapshot.list(folder))
    .filter(({ type, path }) => {
      const name = posix.basename(path);
      return (
        (type === 'folder' || type === 'submodule') && !name.startsWith('.') && matchesWildcard(step, name)
      );
    })
    .map(({ path }) => foldersMatching(snapshot, path, rest));
  return (await Promise.all(below)).flat();
}

/** As `git ls-files`, Argo CD's default: `*` crosses slashes, and a folder stands for all below it. */
async function filesMatching(snapshot: Snapshot, glob: string): Promise<string[]> {
  const [fixed = ''] = glob.split(WILD, 1);
  const candidates = (await snapshot.list(folderOf(fixed)))
    .filter(({ path }) => path.startsWith(fixed))
    .map(async (entry) => (entry.type === 'folder' ? snapshot.walk(entry.path) : [entry]));
  const pattern = glob.replaceAll('[!', '[^');
  return (await Promise.all(candidates))
    .flat()
    .map(({ path }) => path)
    .filter((path) => path.startsWith(posix.join(glob, '/')) || matchesWildcard(pattern, path));
}

function pathParameters(
  folder: string,
  filename: string | undefined,
  prefix: string,
  isGoTemplate: boolean,
): JsonObject {
  const basename = posix.basename(folder);
  const segments = folder.split('/');
  const names = {
    basename,
    basenameNormalized: normalized(basename),
    ...(filename !== undefined && { filename, filenameNormalized: normalized(filename) }),
  };
  if (isGoTemplate) {
    const path = { path: folder, segments, ...names };
    return prefix ? { [prefix]: { path } } : { path };
  }
  const key = prefix ? `${prefix}.path` : 'path';
  return {
    [key]: folder,
    ...flattened({ [key]: names }),
    ...Object.fromEntries(segments.map((segment, index) => [`${key}[${index}]`, segment])),
  };
}

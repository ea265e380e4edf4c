import { posix } from 'node:path';
import type { Snapshot } from '../../git/snapshot.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { folderOf } from '../../util/file-paths.ts';
import { type Json, listAt, stringAt, stringsAt, valueAt } from '../../util/json.ts';
import type { KubeObject } from '../../kube/object.ts';
import { readYaml } from '../documents.ts';
import { Inputs } from '../inputs.ts';
import { KUSTOMIZATION_NAMES } from './graph.ts';

export interface GeneratedMap {
  object: KubeObject;
  /** The kustomization. */
  file: string;
  /** The files that its data come from. */
  sources: string[];
}

/** The ConfigMaps that generators make under this very name, read without rendering so that their users are known. */
export async function generatedMaps(name: string, snapshot: Snapshot): Promise<GeneratedMap[]> {
  const paths = (await snapshot.filesHolding([name])).filter((path) =>
    KUSTOMIZATION_NAMES.includes(posix.basename(path)),
  );
  const mapsIn = async (file: string): Promise<GeneratedMap[]> => {
    const entry = await snapshot.resolve(file);
    const { documents } = entry?.type === 'file' ? await readYaml(snapshot, entry) : { documents: [] };
    const maps = documents.flatMap(({ value }) =>
      listAt(value, 'configMapGenerator')
        .filter((generator) => stringAt(generator, 'name') === name)
        .filter((generator) =>
          [valueAt(generator, 'options'), valueAt(value, 'generatorOptions')].some(
            (options) => valueAt(options, 'disableNameSuffixHash') === true,
          ),
        )
        .map(async (generator) => {
          const inputs = new Inputs(snapshot);
          const data = await dataOf(generator, folderOf(file), inputs);
          const namespace = stringAt(value, 'namespace') ?? stringAt(generator, 'namespace');
          const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace }, data };
          return { object, file, sources: [...inputs.files.keys()] };
        }),
    );
    return Promise.all(maps);
  };
  const results = await Promise.all(paths.map((path) => attempt(mapsIn(path))));
  return results.flatMap((maps) => (maps instanceof ProvisoError ? [] : maps));
}

async function dataOf(generator: Json, folder: string, inputs: Inputs): Promise<Record<string, string>> {
  const read = async (path: string): Promise<string> => {
    const entry = await inputs.follow(`${folder}/${path}`);
    return entry?.type === 'file' ? inputs.snapshot.text(entry) : '';
  };
  const lines = (await Promise.all(stringsAt(generator, 'envs').map(read)))
    .flatMap((text) => text.split(/\r?\n/))
    .map((line) => line.trimStart())
    .filter((line) => line !== '' && !line.startsWith('#'));
  const literals = stringsAt(generator, 'literals')
    .map(pairOf)
    .map(([key, value]) => [key, value.replace(/^(["'])([^]*)\1$/, '$2')] as const);
  const files = stringsAt(generator, 'files').map(async (written) => {
    const [key, path] = written.includes('=') ? pairOf(written) : [posix.basename(written), written];
    return [key, await read(path)] as const;
  });
  return Object.fromEntries([...lines.map(pairOf), ...literals, ...(await Promise.all(files))]);
}

function pairOf(text: string): readonly [string, string] {
  const [key = '', ...rest] = text.split('=');
  return [key, rest.join('=')];
}

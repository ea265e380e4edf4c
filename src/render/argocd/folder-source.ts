import { posix } from 'node:path';
import { ProvisoError } from '../../util/errors.ts';
import { nodesOf } from '../../util/json-edit.ts';
import { type JsonObject, objectAt } from '../../util/json.ts';
import type { FolderRecipe, Target } from '../../model/target.ts';
import { argoRelease } from './release.ts';
import { settingsOf } from './settings.ts';
import { helmSource } from '../helm/source.ts';
import type { Inputs } from '../inputs.ts';
import { kustomizationsIn } from '../kustomize/graph.ts';
import { kustomizeSource } from '../kustomize/source.ts';
import { withArgoSettings, withPresentComponents } from '../kustomize/overrides.ts';
import { buildEnvironment } from './environment.ts';
import { plainSource } from './plain.ts';
import type { Source } from '../source.ts';

/** Tells a chart from a kustomization from a plain folder, as Argo CD does. */
export async function folderSource(recipe: FolderRecipe, target: Target, inputs: Inputs): Promise<Source> {
  const folder = recipe.path === null ? undefined : await inputs.folder(recipe.path);
  const settings = await settingsOf(recipe, folder, target, inputs);
  if (settings.value.plugin !== undefined)
    throw new ProvisoError('forbidden', 'it is made by an Argo CD plugin, and Proviso runs none');
  const tool = folder && (await toolOf(settings.value, folder.path, target, inputs));
  if (!folder || tool === 'helm')
    return helmSource(await argoRelease(recipe, folder?.path, settings, target, inputs), inputs);
  const expand = buildEnvironment(recipe, target);
  if (tool === 'directory')
    return plainSource(folder, settings.value.directory, { namespace: target.namespace, expand }, inputs);

  const kustomize = await withPresentComponents(
    objectAt(settings.value, 'kustomize') ?? {},
    folder.path,
    inputs,
  );
  const lists = ['images', 'replicas', 'patches'];
  const valueSources = [
    ...lists.map((key) => settings.valueSourceOf('kustomize', key)),
    ...lists.map((key) => settings.spareValueSourceOf('kustomize', key)),
  ].filter((valueSource) => valueSource !== null);
  const places = new Map(
    valueSources.map((valueSource) => [
      'file' in valueSource.owner ? valueSource.owner.file.path : null,
      valueSource,
    ]),
  );
  return kustomizeSource(folder.path, inputs, {
    apply: (kustomization) => withArgoSettings(kustomization, kustomize, expand),
    valueSources: [...places.values()].map((valueSource) => ({
      valueSource: { ...valueSource, path: valueSource.path.slice(0, -1) },
      imagesAsText: true,
    })),
    mayLeaveRoot: false,
  });
}

/** A source's settings name its tool. Argo CD drops settings that are all empty, and then goes by the files. */
async function toolOf(
  settings: JsonObject,
  folder: string,
  { controller }: Target,
  { snapshot }: Inputs,
): Promise<'helm' | 'kustomize' | 'directory'> {
  const isSet = (key: string): boolean =>
    nodesOf(settings[key]).some(([, value]) => value && typeof value !== 'object');
  if (isSet('helm')) return 'helm';
  if (isSet('kustomize')) return 'kustomize';
  if (controller && isSet('directory')) return 'directory';
  if (await snapshot.entry(posix.join(folder, 'Chart.yaml'))) return 'helm';
  return (await kustomizationsIn(snapshot, folder)).length > 0 ? 'kustomize' : 'directory';
}

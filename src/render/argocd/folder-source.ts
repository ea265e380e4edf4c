import { posix } from 'node:path';
import type { Entry } from '../../git/snapshot.ts';
import { ProvisoError } from '../../model/errors.ts';
import { merged } from '../../model/json-edit.ts';
import { objectAt, valueAt } from '../../model/json.ts';
import { fileHolder, within } from '../../model/source.ts';
import type { FolderRecipe, Target } from '../../model/target.ts';
import { quoted } from '../../model/words.ts';
import { argoRelease, type SourceSettings } from './release.ts';
import { readYaml } from '../documents.ts';
import { helmSource } from '../helm/source.ts';
import type { Inputs } from '../inputs.ts';
import { kustomizationsIn } from '../kustomize/graph.ts';
import { kustomizeSource } from '../kustomize/source.ts';
import { withArgoSettings } from '../kustomize/overrides.ts';
import { plainSource } from './plain.ts';
import type { Source } from '../source.ts';

/** Tells a chart from a kustomization from a plain folder, as Argo CD does. */
export async function folderSource(recipe: FolderRecipe, target: Target, inputs: Inputs): Promise<Source> {
  const folder = recipe.path === null ? undefined : await folderAt(recipe.path, inputs);
  const settings = await settingsOf(recipe, folder, target, inputs);
  const { plugin, helm, kustomize, directory } = settings.value;
  if (plugin !== undefined)
    throw new ProvisoError('forbidden', 'it is made by an Argo CD plugin, and Proviso runs none');
  const isChart =
    !folder ||
    helm !== undefined ||
    (kustomize === undefined &&
      directory === undefined &&
      (await inputs.snapshot.entry(posix.join(folder.path, 'Chart.yaml'))));
  if (isChart) return helmSource(await argoRelease(recipe, folder?.path, settings, target, inputs), inputs);

  if ((await kustomizationsIn(inputs.snapshot, folder.path)).length === 0)
    return plainSource(folder, directory, target.namespace, inputs);
  const holders = new Set(
    ['images', 'replicas', 'patches'].map((key) => settings.holderOf('kustomize', key)),
  );
  return kustomizeSource(folder.path, inputs, {
    apply: (kustomization) => withArgoSettings(kustomization, objectAt(kustomize) ?? {}),
    holders: [...holders].flatMap((holder) =>
      holder ? [{ holder: { ...holder, path: holder.path.slice(0, -1) }, imagesAsText: true }] : [],
    ),
    mayLeaveRoot: false,
  });
}

export async function folderAt(path: string, inputs: Inputs): Promise<Entry> {
  const folder = await inputs.follow(path);
  if (folder?.type === 'folder') return folder;
  throw new ProvisoError('not-found', `its folder ${quoted(path)} is not in the repository`);
}

async function settingsOf(
  recipe: FolderRecipe,
  folder: Entry | undefined,
  { controller, declaration }: Target,
  inputs: Inputs,
): Promise<SourceSettings> {
  const layers = [{ value: recipe.source, holder: declaration && within(declaration.holder, ...recipe.at) }];
  for (const name of folder && controller
    ? ['.argocd-source.yaml', `.argocd-source-${controller.name}.yaml`]
    : []) {
    const entry = await inputs.follow(posix.join(folder?.path ?? '', name));
    if (entry?.type !== 'file') continue;
    const file = await readYaml(inputs.snapshot, entry);
    layers.push({
      value: objectAt(file.documents.find(({ value }) => value !== null)?.value) ?? {},
      holder: fileHolder(file),
    });
  }
  return {
    value: layers.reduce((result, { value }) => merged(result, value), {}),
    holderOf(...path) {
      const { holder } =
        layers.findLast(({ value }) => valueAt(value, ...path) !== undefined) ?? layers[0] ?? {};
      return holder ? within(holder, ...path) : null;
    },
  };
}

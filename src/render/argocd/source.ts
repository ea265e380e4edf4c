import { overridesAlone, within } from '../../model/source.ts';
import type { FolderRecipe, Target } from '../../model/target.ts';
import { stringsAt } from '../../util/json.ts';
import { Inputs } from '../inputs.ts';
import {
  builtFrom,
  emptySource,
  fetchedInputs,
  isElsewhere,
  type Source,
  type SourceContext,
} from '../source.ts';
import { folderSource } from './folder-source.ts';
import { installationOf } from './installation.ts';

/** One source of an Application. What it takes from elsewhere is fetched only when it is built. */
export async function argoSource(
  recipe: FolderRecipe,
  target: Target,
  inputs: Inputs,
  { config }: SourceContext,
): Promise<Source> {
  const installation = installationOf(inputs, config.argocd);
  const from = isElsewhere(recipe.from, recipe) ? recipe.from : undefined;
  const refs = Object.values(recipe.refsFrom ?? {}).filter((source) => isElsewhere(source, recipe));
  const hasUrls = stringsAt(recipe.source, 'helm', 'valueFiles').some((path) => /^https?:/.test(path));
  const here = (path: string | null): Promise<Source> =>
    folderSource({ ...recipe, path, from }, target, { inputs, own: inputs }, installation);
  if (!from && refs.length === 0 && !hasUrls) return here(recipe.path);

  const declared = target.declaration && within(target.declaration.valueSource, ...recipe.at, 'kustomize');
  const overrides = declared ? [{ valueSource: declared, imagesAsText: true }] : [];
  const known =
    from && recipe.source.helm === undefined
      ? { ...emptySource(inputs), files: async () => [overridesAlone(overrides)] }
      : await here(from ? null : recipe.path);
  return {
    ...known,
    settings: [known.settings, recipe.source, from, refs],
    readsElsewhere: true,
    spellsOutNames: false,
    async build(context) {
      const own = new Inputs(inputs.snapshot);
      const places = { inputs: from ? await fetchedInputs(from, context) : own, own, context };
      const path = from?.path ?? recipe.path;
      return builtFrom(
        await folderSource({ ...recipe, path }, target, places, installationOf(own, config.argocd)),
        context,
      );
    },
  };
}

import { CannotRender } from '../model/unknown.ts';
import { identityOf, type KubeObject } from '../kube/object.ts';
import { looksNamespaced, placed } from '../kube/namespacing.ts';
import { type ValueSource, within } from '../model/source.ts';
import type { Recipe, Target } from '../model/target.ts';
import { fluxSource } from './flux/source.ts';
import { argoSource } from './argocd/source.ts';
import { releaseSource } from './flux/live-release.ts';
import { noteReleaseInputs } from './flux/release-inputs.ts';
import { Inputs } from './inputs.ts';
import type { Chunk } from './rendering.ts';
import { emptySource, type Source, type SourceContext } from './source.ts';

/** A target's graph of files, found without rendering. What cannot be followed becomes the inputs' problem. */
export async function targetSource(target: Target, around: SourceContext): Promise<Source> {
  const inputs = new Inputs(around.snapshot);
  const sources: Source[] = [];
  for (const recipe of target.recipes) {
    await inputs.attempt(recipe.path ?? undefined, async () =>
      sources.push(await open(recipe, target, inputs, around)),
    );
  }
  await noteReleaseInputs(inputs, around);
  const variables = target.declaration?.variables ?? [];
  return {
    ...emptySource(inputs),
    settings: [
      target.namespace,
      target.recipes.map(({ path }) => path),
      sources.map(({ settings }) => settings),
    ],
    valueSources: [
      ...sources.flatMap(({ valueSources }) => valueSources),
      ...variables,
      ...argoValueSources(target),
    ],
    releases: sources.flatMap(({ releases }) => releases),
    doubts: sources.flatMap(({ doubts }) => doubts),
    readsElsewhere: sources.some(({ readsElsewhere }) => readsElsewhere),
    spellsOutNames: !inputs.problem && sources.every(({ spellsOutNames }) => spellsOutNames),
    build: async (context) =>
      lastWins(await Promise.all(sources.map((source) => source.build(context))), target.namespace),
    files: async (context) => [
      { kind: 'variables', valueSources: variables },
      ...(await Promise.all(sources.toReversed().map((source) => source.files(context)))).flat(),
    ],
  };
}

function argoValueSources({ recipes, declaration }: Target): ValueSource[] {
  const sources = recipes.flatMap((recipe) =>
    declaration && recipe.kind === 'folder'
      ? [{ recipe, source: within(declaration.valueSource, ...recipe.at) }]
      : [],
  );
  return sources.flatMap(({ recipe, source }) => [
    // A promotion is judged by what it deploys.
    ...(recipe.from ? [within(source, 'targetRevision')] : []),
    within(source, 'helm'),
    within(source, 'kustomize'),
    within(source, 'directory', 'jsonnet'),
  ]);
}

function open(recipe: Recipe, target: Target, inputs: Inputs, around: SourceContext): Promise<Source> {
  if (recipe.kind === 'unsupported') throw new CannotRender('not-rendered', recipe.reason);
  if (recipe.kind === 'release') return releaseSource(recipe, inputs);
  return recipe.kind === 'flux'
    ? fluxSource(recipe, target, inputs, around)
    : argoSource(recipe, target, inputs, around);
}

/** Where several sources of an Application give the same object, Argo CD applies the last. */
function lastWins(built: Chunk[][], namespace: string | null): Chunk[] {
  if (built.length === 1) return built.flat();
  const identity = (object: KubeObject): string =>
    identityOf(placed(object, looksNamespaced(object), namespace));
  const objects = new Map(
    built
      .flat()
      .flatMap((chunk) => chunk.parse())
      .map((object) => [identity(object), object]),
  );
  return [...objects.values()].map((object) => ({ text: JSON.stringify(object), parse: () => [object] }));
}

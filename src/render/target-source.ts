import { cleanPath } from '../model/config.ts';
import { attempt, ProvisoError } from '../model/errors.ts';
import { listAt, stringAt, stringsAt, valueAt } from '../model/json.ts';
import { identityOf, type KubeObject } from '../model/object.ts';
import { looksNamespaced, placed } from '../model/scope.ts';
import { type Holder, within } from '../model/source.ts';
import type { Recipe, Target } from '../model/target.ts';
import { planChart } from './helm/chart-files.ts';
import { fluxSource } from './flux/source.ts';
import { folderSource } from './argocd/folder-source.ts';
import { isHelmRelease } from './flux/helm-release.ts';
import { Inputs } from './inputs.ts';
import type { Chunk } from './rendering.ts';
import { emptySource, type Source, type Surroundings } from './source.ts';

/** A target's graph of files, found without rendering. What cannot be followed becomes the inputs' problem. */
export async function targetSource(target: Target, around: Surroundings): Promise<Source> {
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
    holders: [...sources.flatMap(({ holders }) => holders), ...variables, ...argoHolders(target)],
    releases: sources.flatMap(({ releases }) => releases),
    build: async (context) =>
      lastWins(await Promise.all(sources.map((source) => source.build(context))), target.namespace),
    files: async (context) => [
      { kind: 'variables', holders: variables },
      ...(await Promise.all(sources.toReversed().map((source) => source.files(context)))).flat(),
    ],
  };
}

function argoHolders({ recipes, declaration }: Target): Holder[] {
  const sources = recipes.flatMap((recipe) =>
    declaration && recipe.kind === 'folder' ? [within(declaration.holder, ...recipe.at)] : [],
  );
  return sources.flatMap((source) => [within(source, 'helm'), within(source, 'kustomize')]);
}

function open(recipe: Recipe, target: Target, inputs: Inputs, around: Surroundings): Promise<Source> {
  if (recipe.kind === 'unsupported') throw new ProvisoError('forbidden', recipe.reason);
  return recipe.kind === 'flux'
    ? fluxSource(recipe, target, inputs, around)
    : folderSource(recipe, target, inputs);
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

/** A HelmRelease's chart, repository and values may be anywhere. They are guessed from its text, generously. */
async function noteReleaseInputs(inputs: Inputs, { catalog, snapshot }: Surroundings): Promise<void> {
  const written = await catalog.controllersIn(inputs.files);
  const known = new Set(written.map(({ object }) => `${object.kind} ${stringAt(object.metadata, 'name')}`));
  for (const { object } of written.filter(
    (one) => isHelmRelease(one.object) || one.object.kind === 'HelmChart',
  )) {
    const chart = valueAt(object, 'spec', 'chart', 'spec') ?? object.spec;
    for (const reference of [
      valueAt(chart, 'sourceRef'),
      valueAt(object, 'spec', 'chartRef'),
      ...listAt(object, 'spec', 'valuesFrom'),
    ]) {
      const [kind, name] = [stringAt(reference, 'kind'), stringAt(reference, 'name')];
      if (!kind || !name || kind === 'Secret' || known.has(`${kind} ${name}`)) continue;
      for (const { file } of await catalog.named(kind, name)) inputs.related.add(file);
    }
    const path = cleanPath(stringAt(chart, 'chart') ?? '.git');
    if (stringAt(chart, 'sourceRef', 'kind') === 'HelmRepository' || !(await snapshot.entry(path))) continue;
    const ofChart = new Inputs(snapshot);
    await attempt(planChart({ kind: 'local', path }, ofChart));
    for (const file of [...ofChart.files.keys(), ...stringsAt(chart, 'valuesFiles').map(cleanPath)])
      inputs.related.add(file);
  }
}

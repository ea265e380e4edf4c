import { posix } from 'node:path';
import ignore from 'ignore';
import { ProvisoError } from '../../model/errors.ts';
import { merged } from '../../model/json-edit.ts';
import { objectAt, stringsAt } from '../../model/json.ts';
import { within } from '../../model/source.ts';
import { fluxOption } from '../../model/sync-options.ts';
import type { FluxRecipe, Target } from '../../model/target.ts';
import { quoted } from '../../model/words.ts';
import { chunkOf } from '../documents.ts';
import { variablesOf } from './variables.ts';
import { folderAt } from '../argocd/folder-source.ts';
import { type Inputs, isInside } from '../inputs.ts';
import { kustomizationsIn } from '../kustomize/graph.ts';
import { kustomizeSource } from '../kustomize/source.ts';
import { withFluxSettings } from '../kustomize/overrides.ts';
import type { Chunk } from '../rendering.ts';
import type { Source, Surroundings } from '../source.ts';

// What Flux leaves out of a source by default, as far as it could pass for a manifest.
const IGNORED_BY_DEFAULT = [
  '.github/',
  '.circleci/',
  '.travis.yml',
  '.gitlab-ci.yml',
  'appveyor.yml',
  '.drone.yml',
  'cloudbuild.yaml',
  'codeship-services.yml',
  'codeship-steps.yml',
  '.goreleaser.yml',
  '.sops.yaml',
  '.flux.yaml',
];

const RENDERING_KEYS = ['images', 'patches', 'components', 'postBuild', 'commonMetadata'];

/** What Flux's kustomize-controller builds. */
export async function fluxSource(
  recipe: FluxRecipe,
  target: Target,
  inputs: Inputs,
  around: Surroundings,
): Promise<Source> {
  const folder = (await folderAt(recipe.path, inputs)).path;
  const hasOwn = (await kustomizationsIn(inputs.snapshot, folder)).length > 0;
  const generated = hasOwn ? {} : { resources: await resourcesBelow(folder, recipe, inputs) };
  const spec = await withPresentComponents(recipe, folder, inputs);
  const holder = target.declaration && within(target.declaration.holder, 'spec');
  const built = await kustomizeSource(folder, inputs, {
    apply: (kustomization) => withFluxSettings({ ...kustomization, ...generated }, spec),
    holders: holder ? [{ holder, imagesAsText: false }] : [],
    mayLeaveRoot: true,
  });
  const outside = inputs.files
    .keys()
    .find((path) => recipe.within?.every((copied) => !isInside(path, copied)));
  if (outside !== undefined)
    inputs.problem ??= new ProvisoError(
      'not-found',
      `it uses ${quoted(outside)}, which its artifact does not copy`,
    );

  const variables = await variablesOf(spec, holder, target, inputs, around);
  const metadata = objectAt(spec, 'commonMetadata');
  const finish = (chunk: Chunk): Chunk => {
    const isSubstituted =
      chunk.text.includes('${') &&
      !chunk.parse().some((object) => fluxOption(object, 'substitute') === 'disabled');
    const result = isSubstituted
      ? chunkOf(variables.substitute(chunk.text), `the output of Kustomization ${target.name}`)
      : chunk;
    if (!metadata) return result;
    const parse = (): ReturnType<Chunk['parse']> =>
      result.parse().map((object) => ({ ...object, metadata: merged(object.metadata, metadata) }));
    return { text: `${result.text}# ${JSON.stringify(metadata)}\n`, parse };
  };
  return {
    ...built,
    holders: [
      ...variables.holders,
      ...RENDERING_KEYS.flatMap((key) => (holder ? [within(holder, key)] : [])),
    ],
    settings: [built.settings, variables.settings, metadata],
    build: async (context) =>
      generated.resources?.length === 0 ? [] : (await built.build(context)).map(finish),
    files: async (context) => [
      { kind: 'variables', holders: variables.holders },
      ...(await built.files(context)),
    ],
  };
}

/** Every YAML file below a folder, and each subfolder that has a kustomization as a whole. */
async function resourcesBelow(root: string, recipe: FluxRecipe, inputs: Inputs): Promise<string[]> {
  const { snapshot } = inputs;
  const rules = [
    { folder: '', matcher: ignore().add(recipe.ignore.trim() ? recipe.ignore : IGNORED_BY_DEFAULT) },
  ];
  const readRules = async (folder: string): Promise<void> => {
    const entry = await snapshot.entry(posix.join(folder, '.sourceignore'));
    if (entry?.type !== 'file') return;
    inputs.related.add(entry.path);
    rules.push({ folder, matcher: ignore().add(await snapshot.text(entry)) });
  };
  const isIgnored = (path: string): boolean =>
    rules.some(
      ({ folder, matcher }) =>
        isInside(path, folder) && matcher.ignores(path.slice(folder === '' ? 0 : folder.length + 1)),
    );
  const steps = root.split('/').filter(Boolean);
  for (const depth of steps.keys()) await readRules(steps.slice(0, depth).join('/'));

  async function scan(folder: string): Promise<string[]> {
    await readRules(folder);
    const found: string[] = [];
    for (const { path, type } of await snapshot.list(folder)) {
      if (isIgnored(type === 'folder' ? `${path}/` : path)) continue;
      if (type === 'folder')
        found.push(...((await kustomizationsIn(snapshot, path)).length > 0 ? [path] : await scan(path)));
      else if (/\.ya?ml$/.test(path)) found.push(path);
    }
    return found;
  }
  return (await scan(root)).map((path) => `./${posix.relative(`/${root}`, `/${path}`)}`);
}

async function withPresentComponents(
  { spec }: FluxRecipe,
  folder: string,
  inputs: Inputs,
): Promise<FluxRecipe['spec']> {
  if (spec.ignoreMissingComponents !== true) return spec;
  const components = stringsAt(spec, 'components');
  const entries = await Promise.all(components.map((path) => inputs.follow(`${folder}/${path}`)));
  return { ...spec, components: components.filter((_, index) => entries[index]) };
}

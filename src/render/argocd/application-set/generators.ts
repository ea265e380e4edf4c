import type { Snapshot } from '../../../git/snapshot.ts';
import {
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  stringAt,
  stringsAt,
  valueAt,
} from '../../../util/json.ts';
import { redact } from '../../../redact/redact.ts';
import { clipped, listed, quoted } from '../../../util/words.ts';
import { clusterParameters, type Registry } from './clusters.ts';
import { gitParameters } from './git.ts';
import { mergedParameters } from './merge.ts';
import {
  cannotFollow,
  checkCount,
  flattened,
  isSelected,
  overlaid,
  type ParameterSet,
  parseParameters,
} from './parameters.ts';
import { fieldsRead } from './dialect.ts';
import { fillAll, type TemplateStyle } from './template.ts';

export interface GeneratorContext {
  snapshot: Snapshot;
  isThisRepository: (repoUrl: string) => boolean;
  registry: Registry;
  style: TemplateStyle;
  /** Takes the reason why the controller may generate more than Git shows, and the labels of any clusters that are missing. */
  doubt: (reason: string, labels?: JsonObject) => void;
}

export function generatorKindOf(generator: Json | undefined): string {
  return Object.keys(objectAt(generator) ?? {}).find((key) => key !== 'selector') ?? '';
}

/** The parameter sets of each generator. They are taken together so that their templates share a process. */
export async function generateEach(
  generators: readonly Json[],
  context: GeneratorContext,
): Promise<ParameterSet[][]> {
  const found: { owner: number; set: ParameterSet }[] = [];
  for (const [owner, generator] of generators.entries()) {
    const sets = await unselected(generator, context);
    checkCount(found.length + sets.length);
    found.push(...sets.map((set) => ({ owner, set })));
  }
  const values = await fillAll(
    found.map(({ owner, set }) => ({
      template: valuesOf(generators[owner]),
      parameters: set.parameters,
    })),
    context.style,
  );
  const results = generators.map((): ParameterSet[] => []);
  for (const [index, { owner, set }] of found.entries())
    results[owner]?.push({
      ...set,
      parameters: withValues(set.parameters, values[index] ?? {}, context.style),
    });
  return results.map((sets, owner) => {
    const generator = generators[owner];
    const isFlat = valueAt(generator, 'clusters', 'flatList') === true;
    const all = isFlat ? [{ parameters: { clusters: sets.map((set) => set.parameters) }, files: [] }] : sets;
    return all.filter(({ parameters }) => isSelected(objectAt(generator, 'selector'), parameters));
  });
}

function valuesOf(generator: Json | undefined): JsonObject {
  return objectAt(generator, 'git', 'values') ?? objectAt(generator, 'clusters', 'values') ?? {};
}

function withValues(parameters: JsonObject, values: JsonObject, style: TemplateStyle): JsonObject {
  if (Object.keys(values).length === 0) return parameters;
  return { ...parameters, ...(style.isGoTemplate ? { values } : flattened({ values })) };
}

async function unselected(generator: Json, context: GeneratorContext): Promise<ParameterSet[]> {
  const kind = generatorKindOf(generator);
  const spec = objectAt(generator, kind) ?? {};
  if (kind === 'list')
    return listParameters(spec, context.style).map((parameters) => ({ parameters, files: [] }));
  if (kind === 'matrix') return matrixParameters(listAt(spec, 'generators'), context);
  if (kind === 'merge')
    return mergedParameters(
      await generateEach(listAt(spec, 'generators'), context),
      stringsAt(spec, 'mergeKeys'),
    );
  if (kind === 'clusters') return selectedClusters(spec, context);
  // Argo CD passes over an empty generator, which some operators use as a placeholder.
  if (kind === '') return [];
  if (kind !== 'git') throw cannotFollow(`a ${quoted(clipped(kind, 40))} generator is not followed`);
  const repoUrl = stringAt(spec, 'repoURL') ?? '';
  if (context.isThisRepository(repoUrl))
    return gitParameters(spec, context.snapshot, context.style.isGoTemplate);
  throw cannotFollow(`a Git generator reads another repository, ${quoted(clipped(redact(repoUrl), 200))}`);
}

function selectedClusters(spec: JsonObject, { registry, style, doubt }: GeneratorContext): ParameterSet[] {
  const selected = clusterParameters(spec, registry.clusters, style.isGoTemplate);
  if (!registry.isComplete && (selected.length === 0 || registry.clusters.length === 0)) {
    const labels = flattened(objectAt(spec, 'selector', 'matchLabels') ?? {});
    const wanted = Object.entries(labels).map(([key, value]) => quoted(clipped(`${key}=${value}`, 200)));
    doubt(
      `Git does not show its clusters${wanted.length > 0 ? ` with the label ${listed(wanted)}` : ''}; list them under \`clusters\``,
      labels,
    );
  }
  return selected.map((parameters) => ({ parameters, files: [] }));
}

function listParameters(list: JsonObject, { isGoTemplate }: TemplateStyle): JsonObject[] {
  const elements = listAt(list, 'elements').map((element) => {
    if (!isObject(element)) throw cannotFollow("a list's elements must be maps");
    if (isGoTemplate) return element;
    const { values, ...others } = element;
    const fields = [...Object.values(others), ...Object.values(objectAt(values) ?? {})];
    if (fields.every((value) => typeof value === 'string')) return flattened(element);
    throw cannotFollow("without `goTemplate`, a list's elements may hold only text");
  });
  const text = stringAt(list, 'elementsYaml')?.trimEnd();
  return text && text !== 'null' ? [...elements, ...parseParameters(text, 'elementsYaml')] : elements;
}

async function matrixParameters(children: Json[], context: GeneratorContext): Promise<ParameterSet[]> {
  const [first, second] = children;
  if (children.length !== 2 || !isObject(first) || !isObject(second)) {
    throw cannotFollow('a matrix needs exactly two generators');
  }
  const [outer = []] = await generateEach([first], context);
  // In a Go template, a value that needs more than the first generator gives is left for the second to fill in.
  const isDeferred = (value: Json | undefined, parameters: JsonObject): boolean =>
    context.style.isGoTemplate &&
    fieldsRead(stringAt(value) ?? '').some((keys) => valueAt(parameters, ...keys) === undefined);
  const parts = outer.map(({ parameters }) => {
    const { now = [], later = [] } = Object.groupBy(Object.entries(valuesOf(second)), ([, value]) =>
      isDeferred(value, parameters) ? 'later' : 'now',
    );
    return {
      template: holding(second, Object.fromEntries(now)),
      parameters,
      later: Object.fromEntries(later),
    };
  });
  const seconds = (await fillAll(parts, context.style)).map((filled, index) =>
    holding(filled, { ...valuesOf(filled), ...parts[index]?.later }),
  );
  const inner = await generateEach(seconds, context);
  return outer.flatMap((left, index) =>
    (inner[index] ?? []).map((right) => ({
      parameters: combined(left.parameters, right.parameters, context.style),
      files: [...left.files, ...right.files],
    })),
  );
}

function holding(generator: JsonObject, values: JsonObject): JsonObject {
  const kind = generatorKindOf(generator);
  return { ...generator, [kind]: { ...objectAt(generator, kind), values } };
}

function combined(first: JsonObject, second: JsonObject, { isGoTemplate }: TemplateStyle): JsonObject {
  if (isGoTemplate) return overlaid(first, second);
  const clash = Object.keys(first).find((key) => Object.hasOwn(second, key) && first[key] !== second[key]);
  if (clash === undefined) return { ...first, ...second };
  throw cannotFollow(`both generators of a matrix set ${quoted(clipped(clash, 60))}`);
}

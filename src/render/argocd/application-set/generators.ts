import type { Snapshot } from '../../../git/snapshot.ts';
import { isObject, type Json, type JsonObject, listAt, objectAt, stringAt } from '../../../util/json.ts';
import type { KnownCluster } from '../../../model/known-cluster.ts';
import { redact } from '../../../redact/redact.ts';
import { clipped, quoted } from '../../../util/words.ts';
import { gitParameters } from './git.ts';
import {
  cannotFollow,
  checkCount,
  flattened,
  isSelected,
  overlaid,
  type ParameterSet,
  parseParameters,
} from './parameters.ts';
import { fillAll, type TemplateStyle } from './template.ts';

export interface GeneratorContext {
  snapshot: Snapshot;
  isThisRepository: (repoUrl: string) => boolean;
  /** Those that Argo CD may have a cluster Secret for. */
  clusters: readonly KnownCluster[];
  style: TemplateStyle;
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
      template: objectAt(generators[owner], 'git', 'values') ?? {},
      parameters: set.parameters,
    })),
    context.style,
  );
  const results = generators.map((): ParameterSet[] => []);
  for (const [index, { owner, set }] of found.entries()) {
    const parameters = withValues(set.parameters, values[index] ?? {}, context.style);
    if (isSelected(objectAt(generators[owner], 'selector'), parameters))
      results[owner]?.push({ ...set, parameters });
  }
  return results;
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
  if (kind === '') throw cannotFollow('a generator is empty');
  if (kind !== 'git') throw cannotFollow(`a ${quoted(clipped(kind, 40))} generator is not followed`);
  const repoUrl = stringAt(spec, 'repoURL') ?? '';
  if (context.isThisRepository(repoUrl))
    return gitParameters(spec, context.snapshot, context.style.isGoTemplate);
  throw cannotFollow(`a Git generator reads another repository, ${quoted(clipped(redact(repoUrl), 200))}`);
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
  // A Git generator's `values` see only its own parameters, so they are kept from the first's.
  const values = objectAt(second, 'git', 'values');
  const holding = (generator: JsonObject, held: JsonObject | undefined): JsonObject =>
    values ? { ...generator, git: { ...objectAt(generator, 'git'), values: held } } : generator;
  const fillings = outer.map(({ parameters }) => ({ template: holding(second, {}), parameters }));
  const seconds = (await fillAll(fillings, context.style)).map((filled) => holding(filled, values));
  const inner = await generateEach(seconds, context);
  return outer.flatMap((left, index) =>
    (inner[index] ?? []).map((right) => ({
      parameters: combined(left.parameters, right.parameters, context.style),
      files: [...left.files, ...right.files],
    })),
  );
}

function combined(first: JsonObject, second: JsonObject, { isGoTemplate }: TemplateStyle): JsonObject {
  if (isGoTemplate) return overlaid(first, second);
  const clash = Object.keys(first).find((key) => Object.hasOwn(second, key) && first[key] !== second[key]);
  if (clash === undefined) return { ...first, ...second };
  throw cannotFollow(`both generators of a matrix set ${quoted(clipped(clash, 60))}`);
}

import { posix } from 'node:path';
import type { Entry } from '../../git/snapshot.ts';
import { isObject, type JsonObject, type JsonPath, objectAt, valueAt } from '../../util/json.ts';
import { fileValueSource, type ValueSource, type SourceFile, within } from '../../model/source.ts';
import type { FolderRecipe, Target } from '../../model/target.ts';
import { parseYaml } from '../../yaml/parse.ts';
import { readYaml } from '../documents.ts';
import type { Inputs } from '../inputs.ts';

/** A source's settings with its `.argocd-source` files laid over them, and where each can be edited. */
export interface SourceSettings {
  value: JsonObject;
  valueSourceOf(...path: JsonPath): ValueSource | null;
  /**
   * The setting's place in `.argocd-source-NAME.yaml`, which no other Application reads and which need not
   * exist yet. Null if that file already has the setting.
   */
  spareValueSourceOf(...path: JsonPath): ValueSource | null;
}

// Outside Argo CD's own namespace, an Application's file has another name. Only these are known to be its own.
const ARGO_NAMESPACES = new Set(['argocd', 'openshift-gitops']);

export async function settingsOf(
  recipe: FolderRecipe,
  folder: Entry | undefined,
  { controller, declaration }: Target,
  inputs: Inputs,
): Promise<SourceSettings> {
  const layers = [
    { value: recipe.source, valueSource: declaration && within(declaration.valueSource, ...recipe.at) },
  ];
  let ownFile: SourceFile | undefined;
  const name = controller?.name ?? recipe.application;
  if (folder && name !== undefined) {
    const ownPath = posix.join(folder.path, `.argocd-source-${name}.yaml`);
    const common = await overridesAt(posix.join(folder.path, '.argocd-source.yaml'), inputs);
    ownFile = await overridesAt(ownPath, inputs);
    for (const file of [common, ownFile])
      if (file) layers.push({ value: contentOf(file), valueSource: fileValueSource(file) });
    const mayCreate =
      ARGO_NAMESPACES.has(controller?.namespace ?? '') &&
      /^[\w.-]+$/.test(name) &&
      !(await inputs.snapshot.entry(ownPath));
    if (mayCreate) ownFile = { path: ownPath, text: '', documents: parseYaml('', ownPath) };
  }
  return {
    value: layers.map(({ value }) => value).reduce((below, patch) => mergePatched(below, patch)),
    valueSourceOf(...path) {
      const { valueSource } =
        layers.findLast(({ value }) => valueAt(value, ...path) !== undefined) ?? layers[0] ?? {};
      return valueSource ? within(valueSource, ...path) : null;
    },
    spareValueSourceOf: (...path) =>
      ownFile && valueAt(contentOf(ownFile), ...path) === undefined
        ? within(fileValueSource(ownFile), ...path)
        : null,
  };
}

function contentOf({ documents }: SourceFile): JsonObject {
  return objectAt(documents.find(({ value }) => value !== null)?.value) ?? {};
}

async function overridesAt(path: string, inputs: Inputs): Promise<SourceFile | undefined> {
  const entry = await inputs.follow(path);
  return entry?.type === 'file' ? readYaml(inputs.snapshot, entry) : undefined;
}

/** A JSON merge patch. Unlike in Helm's values, a null takes a key out and is gone with it. */
function mergePatched(below: JsonObject, patch: JsonObject): JsonObject {
  const patched = Object.entries(patch).map(
    ([key, value]) =>
      [key, isObject(value) ? mergePatched(objectAt(below, key) ?? {}, value) : value] as const,
  );
  const entries = Object.entries({ ...below, ...Object.fromEntries(patched) });
  return Object.fromEntries(entries.filter(([key]) => valueAt(patch, key) !== null));
}

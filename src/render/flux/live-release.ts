import { type Declaration, type ReleaseRecipe, type Target, targetAt } from '../../model/target.ts';
import { cleanPath } from '../../util/file-paths.ts';
import { stringAt, stringsAt } from '../../util/json.ts';
import { chartLoader } from '../helm/chart-files.ts';
import type { Inputs } from '../inputs.ts';
import { emptySource, type Source } from '../source.ts';
import { fluxController } from './kustomization.ts';

/** The target of a HelmRelease that is in no file, and whose chart is in this repository. */
export function targetOfRelease(declaration: Declaration): Target {
  const { object, source } = declaration;
  const controller = fluxController(object, 'HelmRelease');
  const path = cleanPath(stringAt(object, 'spec', 'chart', 'spec', 'chart') ?? '');
  return {
    ...targetAt(controller.name, path),
    id: `HelmRelease ${JSON.stringify([controller.namespace, controller.name])}`,
    recipes: [{ kind: 'release', path, objects: source ? [object, source] : [object] }],
    controller,
    declaration,
  };
}

/** It renders as the HelmRelease itself, whose chart is then rendered like that of any other. */
export async function releaseSource({ path, objects }: ReleaseRecipe, inputs: Inputs): Promise<Source> {
  await chartLoader({ kind: 'local', path }, inputs);
  for (const file of stringsAt(objects[0], 'spec', 'chart', 'spec', 'valuesFiles'))
    inputs.related.add(cleanPath(file));
  return {
    ...emptySource(inputs),
    settings: objects,
    build: async () => objects.map((object) => ({ text: JSON.stringify(object), parse: () => [object] })),
  };
}

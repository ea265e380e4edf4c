import { type KubeObject, refOf } from '../../kube/object.ts';
import type { Operation } from '../../model/observation.ts';
import type { Target } from '../../model/target.ts';
import type { UnitChange } from '../../render/reach.ts';
import { nodesOf } from '../../util/json-edit.ts';
import { stringAt } from '../../util/json.ts';
import { declarationOf, generatorOf, isSameDeclaration } from './sync-input.ts';

/** Generators whose Applications only the cluster, or another service, can list. */
const OPEN_ENDED = /^(?:clusters|clusterDecisionResource|scmProvider|pullRequest|plugin)$/;

/** Tells whether what an object of Argo CD or Flux deploys is rendered too, so that its effect is measured there. */
export function followedBy(
  changes: readonly UnitChange[],
  targets: readonly Target[],
): (operation: Operation, isInRelease: boolean) => boolean {
  return ({ object, after, isReplaced }, isInRelease) => {
    if (!/argoproj\.io|fluxcd\.io/.test(object.apiVersion)) return false;
    // Every HelmRelease among a target's own objects is a unit of its own.
    if (object.kind === 'HelmRelease') return !isInRelease;
    if (object.apiVersion.startsWith('source.'))
      return changes.some(({ either }) => namesSource(declarationOf(either), object));
    if (
      !after &&
      nodesOf(object.spec).some(([path]) => path[0] === 'generators' && OPEN_ENDED.test(String(path.at(-1))))
    )
      return false;
    const declares = (target: Target): boolean => {
      const declaration = object.kind === 'ApplicationSet' ? generatorOf(target) : target.declaration?.object;
      return declaration !== undefined && isSameDeclaration(declaration, object);
    };
    if (after && !isReplaced) return targets.some(declares);
    // One that is deleted and made again keeps its target, so no rendering shows what goes with it.
    return changes.some((change) => !change.after && declares(change.either.target));
  };
}

function namesSource(declaration: KubeObject | undefined, source: KubeObject): boolean {
  return nodesOf(declaration?.spec).some(
    ([path, reference]) =>
      (path.at(-1) === 'sourceRef' || path.at(-1) === 'chartRef') &&
      stringAt(reference, 'kind') === source.kind &&
      stringAt(reference, 'name') === refOf(source).name,
  );
}

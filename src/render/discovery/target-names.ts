import { posix } from 'node:path';
import { folderOf } from '../../util/file-paths.ts';
import { pathsOf, type Target } from '../../model/target.ts';

/** Each is tried on the names that still clash. */
const QUALIFIERS: ((target: Target) => string | null | undefined)[] = [
  ({ cluster, controller }) =>
    cluster?.foundIn === 'destination' || controller?.kind === 'Kustomization' ? null : cluster?.name,
  ({ controller }) => controller?.namespace,
  ({ declaration }) => declaration?.files[0] && posix.basename(folderOf(declaration.files[0])),
  (target) => pathsOf(target)[0],
  ({ destination }) => destination,
  ({ id }) => id,
];

/**
 * A target has its controller's name. Where Flux or a root chart feeds several clusters, the cluster's comes first:
 * `production/apps`.
 */
export function withNames(targets: readonly Target[]): Target[] {
  const isFlux = ({ controller, name }: Target): boolean =>
    controller ? controller.kind === 'Kustomization' : name === 'flux-system';
  const hasSeveral = new Set(targets.filter(isFlux).map(({ destination }) => destination)).size > 1;
  const isOfChart = ({ cluster }: Target): boolean => Boolean(cluster?.root?.valueFiles.length);
  const hasSeveralCharts = new Set(targets.filter(isOfChart).map(({ destination }) => destination)).size > 1;
  const prefixed = targets.map((target) =>
    (hasSeveral && isFlux(target)) || (hasSeveralCharts && isOfChart(target))
      ? prefix(target, target.destination)
      : target,
  );
  return QUALIFIERS.reduce(
    (named, qualifierOf) =>
      [...Map.groupBy(named, ({ name }) => name).values()].flatMap((same) =>
        new Set(same.map(qualifierOf)).size > 1
          ? same.map((target) => prefix(target, qualifierOf(target)))
          : same,
      ),
    prefixed,
  );
}

function prefix(target: Target, qualifier: string | null | undefined): Target {
  return qualifier ? { ...target, name: `${qualifier}/${target.name}` } : target;
}

import { posix } from 'node:path';
import { folderOf } from '../../util/file-paths.ts';
import { pathsOf, type Target } from '../../model/target.ts';

/** Each is tried on the names that still clash. */
const QUALIFIERS: ((target: Target) => string | null | undefined)[] = [
  ({ controller }) => controller?.namespace,
  ({ declaration }) => declaration?.files[0] && posix.basename(folderOf(declaration.files[0])),
  (target) => pathsOf(target)[0],
  ({ destination }) => destination,
  ({ id }) => id,
];

/** A target has its controller's name. Where Flux feeds several clusters, the cluster's comes first: `production/apps`. */
export function withNames(targets: readonly Target[]): Target[] {
  const isFlux = ({ controller }: Target): boolean => controller?.kind === 'Kustomization';
  const hasSeveral = new Set(targets.filter(isFlux).map(({ destination }) => destination)).size > 1;
  const prefixed = targets.map((target) =>
    hasSeveral && isFlux(target) && target.destination ? prefix(target, target.destination) : target,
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

import type { Prediction, PredictedWorkload, Progress } from '../../model/outcome.ts';

/** Pod counts can change while a merge waits for its sync, so each look at the cluster updates where the next counts from. */
export function startingFrom(prediction: Prediction, { workloads }: Progress): Prediction {
  const placeOf = ({
    target,
    kind,
    namespace,
    name,
  }: PredictedWorkload | Progress['workloads'][number]): string =>
    JSON.stringify([target, kind, namespace, name]);
  const starts = new Map(workloads.map((one) => [placeOf(one), one.start]));
  return {
    ...prediction,
    workloads: prediction.workloads.map((one) => ({ ...one, start: starts.get(placeOf(one)) ?? one.start })),
  };
}

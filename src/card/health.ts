import { pathName } from '../kube/object.ts';
import type { Facts, WorkloadFact } from '../model/facts.ts';
import { count, quoted } from '../util/words.ts';
import { timeBeside } from './gist.ts';

type Health = NonNullable<WorkloadFact['health']>;

/** How the workloads were doing when they were measured. Among several, only those in trouble are named. */
export function healthLines({ workloads, measuredAt }: Facts): string[] {
  const known = workloads.flatMap(({ health, ...workload }) => (health ? { ...workload, health } : []));
  if (workloads.length === 1) return known.map(({ health }) => healthInWords(health, measuredAt));
  const unready = ({ health }: { health: Health }): number => health.pods - health.ready;
  const troubled = known.filter((one) => unready(one) > 0 || one.health.restarts);
  const well = known.filter((one) => !troubled.includes(one));
  const pods = well.reduce((total, { health }) => total + health.pods, 0);
  return [
    ...troubled
      .toSorted((a, b) => unready(b) - unready(a))
      .map((one) => `${quoted(pathName(one))}: ${healthInWords(one.health, measuredAt)}`),
    ...(well.length > 0
      ? [
          `${pods} of ${pods} ready in ${count(well.length, troubled.length > 0 ? 'other workload' : 'workload')}`,
        ]
      : []),
    ...(known.length > 0 && known.length < workloads.length
      ? [`no reading for ${count(workloads.length - known.length, 'more workload')}`]
      : []),
  ];
}

function healthInWords(
  { ready, pods, restarts, restartsSince, reasons }: Health,
  measuredAt: string,
): string {
  const since = restartsSince ? ` since ${timeBeside(restartsSince, measuredAt)}` : '';
  return `${ready} of ${pods} ready${restarts ? `, ${count(restarts, 'restart')}${since}` : ''}${reasons.length > 0 ? ` (${reasons.join(', ')})` : ''}`;
}

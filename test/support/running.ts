import { judged, withMetadata } from './in-memory.ts';
import { workload } from './manifests.ts';

const NOW = Date.parse('2027-01-04T12:00:00Z');
export const hoursAgo = (hours) => new Date(NOW - hours * 3_600_000).toISOString();

/** Pods by letter: `u` is up, `d` down, `s` starting and `?` of unknown health. */
export const podsFrom = (letters, prefix = 'web') =>
  [...letters].map((letter, index) => ({
    name: `${prefix}-${index}`,
    isReady: letter === 'u',
    isDown: letter === 'd' || letter === 's',
    reason: { d: 'CrashLoopBackOff', s: 'ContainerCreating' }[letter],
    restarts: letter === 'd' ? 7 : 0,
    createdAt: hoursAgo(1),
  }));

/**
 * The report on taking a Deployment to the image `to`. `history` has each revision, oldest first, as
 * `[image, hours since it began, pods]`.
 */
export function judgedLive(history, replicas, to, options: any = {}) {
  const at = (image, size = replicas) => workload('web', { replicas: size, image, ...options.workload });
  const revisions = history
    .map(([image, hours, pods = ''], index) => ({
      number: index + 1,
      template: at(image).spec.template,
      createdAt: hoursAgo(hours),
      pods: podsFrom(pods, image),
    }))
    .toReversed();
  const all = revisions.flatMap(({ pods }) => pods);
  const before = at(history.at(-1)[0]);
  const status = {
    replicas: all.length,
    updatedReplicas: revisions[0].pods.length,
    availableReplicas: all.filter(({ isReady }) => isReady).length,
  };
  return judged(before, [at(to, options.replicas), ...(options.also ?? [])], {
    live: { ...withMetadata(before, { uid: 'web' }), status },
    seen: { revisions },
    findings: { basis: 'dry-run' },
    ranInGit: true,
    ...options,
  });
}

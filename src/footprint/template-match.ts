import { describeField, diffFields, type FieldChange, locate, type Step } from '../kube/field-diff.ts';
import { parseImage } from '../kube/image.ts';
import { isObject, type Json, type JsonObject, stringAt } from '../util/json.ts';
import { parseQuantity } from '../kube/quantity.ts';
import { RESTARTED_AT } from '../kube/workload.ts';

/** What the API server fills into a pod template, by the name of the field. */
const DEFAULTS = new Map<string, Json>([
  ['apiVersion', 'v1'],
  ['defaultMode', 420],
  ['divisor', '0'],
  ['dnsPolicy', 'ClusterFirst'],
  ['expirationSeconds', 3600],
  ['failureThreshold', 3],
  ['imagePullPolicy', 'IfNotPresent'],
  ['path', '/'],
  ['periodSeconds', 10],
  ['protocol', 'TCP'],
  ['restartPolicy', 'Always'],
  ['schedulerName', 'default-scheduler'],
  ['scheme', 'HTTP'],
  ['successThreshold', 1],
  ['terminationGracePeriodSeconds', 30],
  ['terminationMessagePath', '/dev/termination-log'],
  ['terminationMessagePolicy', 'File'],
  ['timeoutSeconds', 1],
  ['volumeMode', 'Filesystem'],
]);

/** Set by controllers and by `kubectl rollout restart`, whatever their value. */
const STAMPS = new Set(['pod-template-hash', 'rollouts-pod-template-hash', RESTARTED_AT]);

/** Fields whose `false` or `0` the server does not store, because it is the same as their absence. */
const DROPPED_WHEN_ZERO =
  /^(?:readOnly|host(?:Network|PID|IPC|Port)|stdin(?:Once)?|tty|initialDelaySeconds)$/;

export type TemplateMatcher = (inGit: JsonObject, inCluster: JsonObject) => boolean;

/**
 * Tells whether a template in Git is the one that the cluster stored. The server adds defaults, and
 * webhooks add more; the latter are learnt from what the live template has beyond the present one in Git.
 */
export function templateMatcher(
  presentInGit: JsonObject | undefined,
  live: JsonObject | undefined,
): TemplateMatcher {
  const injected = new Set(
    leavesOf(diffFields(presentInGit, live))
      .filter(({ from }) => from === undefined)
      .map(keyOf),
  );
  return (inGit, inCluster) =>
    leavesOf(diffFields(inGit, inCluster)).every(
      (leaf) => (presentInGit && injected.has(keyOf(leaf))) || isServersDoing(leaf, inGit),
    );
}

/** For a template that the server has filled in: whether a revision keeps exactly that one. */
export function isStoredAs(applied: JsonObject, kept: JsonObject): boolean {
  return leavesOf(diffFields(applied, kept)).every(
    ({ path, from, to }) =>
      describeField(path).endsWith('pod-template-hash') || (isEmpty(from) && isEmpty(to)),
  );
}

/** Whether two templates from the same place differ by a restart at most. */
export function isSameRelease(one: JsonObject | undefined, other: JsonObject | undefined): boolean {
  return leavesOf(diffFields(one, other)).every(
    ({ path, from, to }) =>
      path.some((step) => typeof step === 'string' && STAMPS.has(step)) || (isEmpty(from) && isEmpty(to)),
  );
}

export function isServersDoing({ path, from, to }: FieldChange, inGit: JsonObject): boolean {
  const field = path.at(-1);
  if (typeof field !== 'string') return false;
  if (isEmpty(to)) return isEmpty(from) || (!from && DROPPED_WHEN_ZERO.test(field));
  if (!isEmpty(from)) {
    const isQuantity =
      path.includes('resources') || path.includes('hard') || field === 'sizeLimit' || field === 'divisor';
    return isQuantity && parseQuantity(from) !== undefined && parseQuantity(from) === parseQuantity(to);
  }
  if (STAMPS.has(field)) return true;
  const sibling = (key: string): string | undefined =>
    stringAt(inGit, ...locate(inGit, [...path.slice(0, -1), key]));
  if (field === 'serviceAccount') return to === sibling('serviceAccountName');
  if (field === 'serviceAccountName') return to === sibling('serviceAccount');
  if (field === 'imagePullPolicy' && to === 'Always')
    return (parseImage(sibling('image') ?? '').tag ?? 'latest') === 'latest';
  return DEFAULTS.get(field) === to;
}

/** Splits the addition or removal of a whole map into its single values. */
export function leavesOf(changes: FieldChange[]): FieldChange[] {
  const split = (from: Json | undefined, to: Json | undefined, path: readonly Step[]): FieldChange[] =>
    leavesOf(diffFields(isObject(from) ? from : {}, isObject(to) ? to : {}, path));
  return changes.flatMap((change) => {
    const { from, to, path } = change;
    const isWholeMap = (isObject(to) && isEmpty(from)) || (isObject(from) && isEmpty(to));
    return isWholeMap && typeof path.at(-1) === 'string' ? split(from, to, path) : [change];
  });
}

function isEmpty(value: Json | undefined): boolean {
  return (
    value === undefined || value === null || value === '' || (Array.isArray(value) && value.length === 0)
  );
}

function keyOf({ path, from, to }: FieldChange): string {
  return JSON.stringify([describeField(path), from, to]);
}

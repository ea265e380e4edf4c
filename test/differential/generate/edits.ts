import { setAnyField } from './any-field.ts';
import {
  annotate,
  autoscalerFor,
  component,
  hook,
  isHook,
  isLongRunning,
  isScalable,
  marksFor,
  plainJob,
  retention,
  strategy,
  upTo,
} from './application.ts';

const ofKind = (wanted) => (one) => one.kind === wanted;
const isPlain = (one) => !isHook(one);
const containerOf = ({ spec }) => spec.template.spec.containers[0];
const hasClaims = (one) => one.spec?.volumeClaimTemplates !== undefined;
const remove = (objects, isGone) => objects.splice(0, Infinity, ...objects.filter((one) => !isGone(one)));
const isAutoscaled = (one, objects) =>
  objects.some(({ spec }) => spec?.scaleTargetRef?.name === one.metadata.name);

/** Changes to Git: how often each is drawn, the objects that it suits, and what it does to one of them. */
export const EDITS: Record<string, [number, (one, objects) => boolean, (one, context) => unknown]> = {
  'any field': [24, isPlain, (one, { dice, schemas }) => setAnyField(dice, schemas, one)],
  'a new image': [10, (one) => one.spec?.template, (one) => void (containerOf(one).image += '1')],
  'a variable goes': [2, isLongRunning, (one) => delete containerOf(one).env],
  'a port is renamed': [3, isLongRunning, (one) => void (containerOf(one).ports[0].name = 'web')],
  'a new count': [10, isScalable, (one, { dice }) => void (one.spec.replicas = upTo(dice, 0, 5))],
  'the count goes': [3, (one) => one.spec?.replicas > 1, (one) => delete one.spec.replicas],
  'a new strategy': [2, ofKind('Deployment'), (one, { dice }) => void (one.spec.strategy = strategy(dice))],
  'a new selector': [
    3,
    isLongRunning,
    ({ spec }) => void (spec.selector.matchLabels.app = spec.template.metadata.labels.app = 'renamed'),
  ],
  'a new retention policy': [
    2,
    hasClaims,
    (one, { dice }) => void (one.spec.persistentVolumeClaimRetentionPolicy = retention(dice)),
  ],
  'a label': [8, () => true, ({ metadata }) => void (metadata.labels = { team: 'pay' })],
  'a mark': [4, isPlain, (one, { dice }) => annotate(one, dice.pick(marksFor(one)))],
  'new settings': [3, ofKind('ConfigMap'), (one) => void (one.data.mode = 'strict')],
  'a Service selects other pods': [
    4,
    ofKind('Service'),
    (one, { dice }) => void (one.spec.selector.app = dice.pick(['web', 'api', 'none'])),
  ],
  'a Service sends to another port': [
    2,
    ofKind('Service'),
    (one, { dice }) => void (one.spec.ports[0].targetPort = dice.pick(['http', 'grpc', 9090])),
  ],
  'new bounds': [
    6,
    ofKind('HorizontalPodAutoscaler'),
    ({ spec }, { dice }) => {
      spec.minReplicas = upTo(dice, 1, 4);
      spec.maxReplicas = spec.minReplicas + upTo(dice, 0, 1);
    },
  ],
  'an autoscaler comes': [
    3,
    (one, objects) => isScalable(one) && !isAutoscaled(one, objects),
    (one, { dice, objects }) => {
      objects.push(autoscalerFor(dice, one));
      if (dice.chance(0.5)) delete one.spec.replicas;
    },
  ],
  'an object goes': [10, () => true, (one, { objects }) => void remove(objects, (other) => other === one)],
  'a component goes': [
    5,
    (one, objects) => isLongRunning(one) && objects.filter(isLongRunning).length > 1,
    (one, { objects }) => void remove(objects, ({ metadata }) => metadata.name === one.metadata.name),
  ],
  'a component comes': [
    3,
    isLongRunning,
    (_, { dice, objects }) => void objects.push(...component(dice, 'extra')),
  ],
  'a hook comes': [
    2,
    isLongRunning,
    (_, { dice, objects, controller }) => void objects.push(hook(dice, 'check', controller)),
  ],
  'a Job comes': [1, isLongRunning, (_, { objects }) => void objects.push(plainJob('once'))],
};

const container = (fields) => ({
  spec: { template: { spec: { containers: [{ name: 'app', ...fields }] } } },
});

/** Changes by hand, in the same form. Each returns a strategic merge patch, or null to delete the object. */
export const DRIFTS: typeof EDITS = {
  scaled: [5, isScalable, (_, { dice }) => ({ spec: { replicas: upTo(dice, 0, 5) } })],
  'another image': [4, isLongRunning, () => container({ image: 'reg.test/hotfix:v1' })],
  'another value': [2, isLongRunning, () => container({ env: [{ name: 'LEVEL', value: 'debug' }] })],
  'one more variable': [2, isLongRunning, () => container({ env: [{ name: 'TRACE', value: 'on' }] })],
  restarted: [
    2,
    isLongRunning,
    () => ({
      spec: { template: { metadata: { annotations: { 'kubectl.kubernetes.io/restartedAt': 'earlier' } } } },
    }),
  ],
  'other settings': [2, ofKind('ConfigMap'), () => ({ data: { mode: 'by hand' } })],
  'another selector': [
    2,
    ofKind('Service'),
    (_, { dice }) => ({ spec: { selector: { app: dice.pick(['api', 'none']) } } }),
  ],
  'other bounds': [
    2,
    ofKind('HorizontalPodAutoscaler'),
    () => ({ spec: { minReplicas: 5, maxReplicas: 6 } }),
  ],
  marked: [2, isPlain, (one, { dice }) => ({ metadata: { annotations: dice.pick(marksFor(one)) } })],
  deleted: [4, (one) => isPlain(one) && one.kind !== 'PersistentVolumeClaim', () => null],
};

/** Draws a row of the table and an object that it suits, and applies it. */
export function draw(table: typeof EDITS, context, except: string[] = []) {
  const { dice, objects } = context;
  const suited = (name) => objects.filter((one) => table[name][1](one, objects));
  const name = dice.pick(
    Object.entries(table).flatMap(([key, [weight]]) =>
      except.includes(key) || suited(key).length === 0 ? [] : Array(weight).fill(key),
    ),
  );
  const object = dice.pick(suited(name));
  const result = table[name][2](object, context);
  const detail = typeof result === 'string' ? ` ${result}` : '';
  return { name, object, result, story: `${object.kind}/${object.metadata.name}: ${name}${detail}` };
}

import * as z from 'zod';
import type { Action } from './action.ts';
import { k8sRolloutUndo } from './actions/k8s-rollout-undo.ts';
import { k8sScale } from './actions/k8s-scale.ts';
import { k8sSetImage } from './actions/k8s-set-image.ts';

export const ACTIONS = [k8sScale, k8sSetImage, k8sRolloutUndo] as const;

const [first, ...others] = ACTIONS;
export const changeSchema = z.discriminatedUnion('action', [
  first.schema,
  ...others.map(({ schema }) => schema),
]);
export type Change = z.output<typeof changeSchema>;

export function actionOf(change: Change): Omit<Action<Change>, 'schema'> {
  return ACTIONS.find(({ schema }) => schema.shape.action.value === change.action) ?? first;
}

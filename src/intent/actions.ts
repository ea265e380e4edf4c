import * as z from 'zod';
import type { Action } from './action.ts';
import { gitRevert } from './actions/git-revert.ts';
import { helmSetValues } from './actions/helm-set-values.ts';
import { helmSetVersion } from './actions/helm-set-version.ts';
import { k8sCreate } from './actions/k8s-create.ts';
import { k8sDelete } from './actions/k8s-delete.ts';
import { k8sPatch } from './actions/k8s-patch.ts';
import { k8sPromote } from './actions/k8s-promote.ts';
import { k8sRolloutRestart } from './actions/k8s-rollout-restart.ts';
import { k8sRolloutUndo } from './actions/k8s-rollout-undo.ts';
import { k8sScale } from './actions/k8s-scale.ts';
import { k8sSetAutoscaler } from './actions/k8s-set-autoscaler.ts';
import { k8sSetConfig } from './actions/k8s-set-config.ts';
import { k8sSetEnv } from './actions/k8s-set-env.ts';
import { k8sSetImage } from './actions/k8s-set-image.ts';
import { k8sSetMetadata } from './actions/k8s-set-metadata.ts';
import { k8sSetResources } from './actions/k8s-set-resources.ts';
import { k8sSuspend } from './actions/k8s-suspend.ts';
import { terraformSetAttribute } from './actions/terraform-set-attribute.ts';
import { terraformSetVars } from './actions/terraform-set-vars.ts';

export const ACTIONS = [
  k8sScale,
  k8sSetAutoscaler,
  k8sSetImage,
  k8sPromote,
  k8sRolloutUndo,
  k8sRolloutRestart,
  k8sSuspend,
  k8sSetEnv,
  k8sSetResources,
  k8sSetMetadata,
  k8sSetConfig,
  k8sPatch,
  k8sCreate,
  k8sDelete,
  helmSetValues,
  helmSetVersion,
  terraformSetVars,
  terraformSetAttribute,
  gitRevert,
] as const;

const [first, ...others] = ACTIONS;
export const changeSchema = z.discriminatedUnion('action', [
  first.schema,
  ...others.map(({ schema }) => schema),
]);
export type Change = z.output<typeof changeSchema>;

export function actionOf(change: Change): Action<Change> {
  return ACTIONS.find(({ schema }) => schema.shape.action.value === change.action) ?? first;
}

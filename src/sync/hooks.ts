import { diffFields } from '../kube/field-diff.ts';
import { RANDOM_MARK } from '../kube/release.ts';
import { podTemplateOf } from '../kube/workload.ts';
import type { Operation } from '../model/observation.ts';
import { type SyncInput, unchangedOperation } from './model.ts';

/** How a controller reads the marks of a hook. */
export interface HookRules {
  isHook: (object: Operation['object']) => boolean;
  /** Whether this sync runs it. */
  runs: (object: Operation['object']) => boolean;
  /** Whether it is deleted once it has succeeded. */
  isTransient: (object: Operation['object']) => boolean;
}

const MAY_BE_HOOK = /(?:argocd\.argoproj\.io|helm\.sh)\/hook/;

/** A hook is made anew whenever it runs, whether or not its manifest changes. One that leaves Git is never deleted. */
export function hookOperations({ changes, unchanged, declared }: SyncInput, rules: HookRules): Operation[] {
  const all: Operation[] = [
    ...changes,
    ...unchanged(MAY_BE_HOOK).map((one) => unchangedOperation(one, 'hook')),
  ];
  return all
    .filter(({ object }) => rules.isHook(object))
    .flatMap((operation): Operation[] => {
      const { object, before, after } = operation;
      const isTransient = rules.isTransient(object);
      if (!after) return object.metadata.name === undefined ? [] : [{ ...operation, stays: true }];
      if (rules.runs(object))
        return [{ ...operation, isReplaced: before !== undefined, hook: { state: 'runs', isTransient } }];
      // What a hook will do later is reviewed now, since no later diff shows it.
      const doesOtherwise = diffFields(before ?? {}, after).some(({ path }) => path[0] !== 'metadata');
      return doesOtherwise && declared.before
        ? [{ ...operation, hook: { state: 'waits', isTransient } }]
        : [];
    });
}

/** The hooks of the old rendering that run as its declaration is deleted. */
export function hooksAtDeletion({ changes, unchanged }: SyncInput, runs: HookRules['runs']): Operation[] {
  return [...changes.flatMap(({ before }) => before ?? []), ...unchanged(MAY_BE_HOOK)]
    .filter(runs)
    .map((object) => ({
      ...unchangedOperation(object, 'hook'),
      isReplaced: true,
      hook: { state: 'runs', isTransient: true },
    }));
}

/** Adds what a chart makes up anew at each rendering, such as a password or an annotation that rolls the pods. */
export function withRandomValues({ unchanged }: SyncInput, operations: Operation[]): Operation[] {
  const listed = new Set(operations.map(({ object }) => object));
  const others = unchanged(new RegExp(RANDOM_MARK)).filter((object) => !listed.has(object));
  return [...operations, ...others.map((object) => unchangedOperation(object, 'random'))].map((operation) =>
    operation.before &&
    operation.after &&
    JSON.stringify(podTemplateOf(operation.after) ?? '').includes(RANDOM_MARK)
      ? { ...operation, restarts: true }
      : operation,
  );
}

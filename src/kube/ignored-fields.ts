import type { Step } from './field-diff.ts';
import { matchesAny } from '../util/globs.ts';
import { type JsonObject, type JsonPath, listAt, objectAt, stringAt, stringsAt } from '../util/json.ts';
import { groupVersionOf, type KubeObject, refOf } from './object.ts';
import { syncOption } from './sync-options.ts';
import type { Target } from '../model/target.ts';

export interface Ignored {
  paths: JsonPath[];
  /** Whether a sync leaves them as they are. Otherwise they only fail to start one. */
  areKept: boolean;
  /** Rules that Proviso cannot evaluate apply too. */
  isPartial: boolean;
}

/** The fields of an object that its controller is told to ignore. */
export function ignoredIn(object: KubeObject, { controller, declaration }: Target): Ignored {
  const isFlux = controller?.kind === 'Kustomization';
  const fluxRules = isFlux ? listAt(declaration?.object, 'spec', 'ignore') : [];
  const rules = [
    ...(controller?.ignoreDifferences ?? []).filter((rule) => covers({ group: '', ...rule }, object)),
    ...fluxRules
      .filter((rule) => covers({ ...objectAt(rule, 'target') }, object))
      .map((rule) => ({ jsonPointers: stringsAt(rule, 'paths') })),
  ];
  const expressions = rules.flatMap((rule) => stringsAt(rule, 'jqPathExpressions'));
  const plain = expressions.filter((expression) => /^(?:\.\w+)+$/.test(expression));
  const pointers = [
    ...rules.flatMap((rule) => stringsAt(rule, 'jsonPointers')),
    ...plain.map((expression) => expression.replaceAll('.', '/')),
  ];
  return {
    paths: pointers.map((pointer) =>
      pointer
        .split('/')
        .slice(1)
        .map((step) =>
          /^\d+$/.test(step) ? Number(step) : step.replaceAll('~1', '/').replaceAll('~0', '~'),
        ),
    ),
    areKept: isFlux || syncOption(controller, object, 'RespectIgnoreDifferences') === 'true',
    isPartial:
      plain.length < expressions.length ||
      rules.some((rule) => listAt(rule, 'managedFieldsManagers').length > 0),
  };
}

export function isIgnored({ paths }: Ignored, path: readonly Step[]): boolean {
  return paths.some((ignored) =>
    ignored.every((step, depth) => {
      const own = path[depth];
      return step === (typeof own === 'object' ? own.index : own);
    }),
  );
}

function covers(rule: JsonObject, object: KubeObject): boolean {
  const actual = { ...refOf(object), group: groupVersionOf(object.apiVersion).group };
  return Object.entries(actual).every(([key, value]) => {
    const glob = stringAt(rule, key);
    return (
      glob === undefined ||
      glob === '*' ||
      (glob === '' ? key !== 'group' || value === '' : matchesAny([glob], value ?? ''))
    );
  });
}

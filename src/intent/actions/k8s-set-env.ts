import * as z from 'zod';
import { withValue } from '../../util/json-edit.ts';
import { listAt, stringAt, valueAt } from '../../util/json.ts';
import { type KubeObject, pathName } from '../../kube/object.ts';
import { containerKey, defineAction, namespacedKeys, textMap, WORKLOAD } from '../action.ts';
import { chooseContainer } from '../container.ts';
import { describeKeys } from '../map-edits.ts';

export const k8sSetEnv = defineAction({
  schema: z
    .strictObject({
      action: z.literal('k8s.set_env'),
      ...namespacedKeys,
      env: textMap(/^[!-<>-~]{1,253}$/, "must be a variable's name").describe(
        'Values by name; `null` removes a variable.',
      ),
      container: containerKey,
    })
    .describe("Sets or removes a container's environment variables."),
  summary: (change) => `Set ${describeKeys(Object.keys(change.env), 'variable')} on \`${pathName(change)}\``,
  apply: (change, builder) =>
    builder.change(change, WORKLOAD, (workload) => {
      const path = [...chooseContainer(workload, change.container).path, 'env'];
      return Object.entries(change.env).reduce((object: KubeObject, [name, value]) => {
        const env = listAt(object, ...path);
        // Of two with one name, the last counts.
        const index = env.findLastIndex((variable) => stringAt(variable, 'name') === name);
        if (value === null)
          return index < 0
            ? object
            : withValue(
                object,
                path,
                env.filter((variable) => valueAt(variable, 'name') !== name),
              );
        return withValue(object, [...path, index < 0 ? env.length : index], { name, value });
      }, workload);
    }),
});

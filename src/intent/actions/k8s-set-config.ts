import * as z from 'zod';
import { describeObject, type KubeObject, pathName, refOf } from '../../kube/object.ts';
import { ProvisoError } from '../../util/errors.ts';
import { objectAt, stringAt } from '../../util/json.ts';
import { listed, quoted } from '../../util/words.ts';
import { defineAction, jsonMap, namespacedKeys, type ObjectFilter, textMap } from '../action.ts';
import { describeKeys, withKeys } from '../map-edits.ts';

const CONFIG_MAP: ObjectFilter = { noun: 'ConfigMap', accepts: ({ kind }) => kind === 'ConfigMap' };
const KEY = /^[\w.-]{1,253}$/;
const KEY_HINT = "must be a ConfigMap's key";
const MOST_VALUES = 50;

export const k8sSetConfig = defineAction({
  schema: z
    .strictObject({
      action: z.literal('k8s.set_config'),
      ...namespacedKeys,
      data: textMap(KEY, KEY_HINT).optional().describe('Whole values by key; `null` removes one.'),
      file: z
        .string()
        .regex(KEY, KEY_HINT)
        .optional()
        .describe('In place of `data`: a key that holds a YAML, JSON, TOML, INI, env or properties file.'),
      values: jsonMap
        .refine((map) => Object.keys(map).length > 0, 'must not be empty')
        .refine((map) => Object.keys(map).length <= MOST_VALUES, `must have at most ${MOST_VALUES} keys`)
        .optional()
        .describe('With `file`: values by their path in it, such as `db.poolSize`; `null` removes one.'),
    })
    .refine(
      ({ data, file, values }) => (data ? file === undefined && !values : file !== undefined && values),
      'needs `data`, or else `file` and `values`',
    )
    .describe('Sets keys of a ConfigMap, generated ones too, or keys of a file that it holds.'),
  summary: ({ data, file, values, ...choice }) =>
    `Set ${describeKeys(Object.keys(data ?? values ?? {}), 'key')} in ${file === undefined ? '' : `\`${file}\` of `}\`${pathName(choice)}\``,
  apply: ({ data, file, values = {}, ...choice }, builder) =>
    builder.change(choice, CONFIG_MAP, (object) =>
      withKeys(
        object,
        ['data'],
        file === undefined ? data : { [file]: builder.withFileValues(fileIn(object, file), values) },
      ),
    ),
});

function fileIn(configMap: KubeObject, name: string): { name: string; text: string } {
  const text = stringAt(configMap, 'data', name);
  if (text !== undefined) return { name, text };
  const choices = listed(Object.keys(objectAt(configMap, 'data') ?? {}).map(quoted), 20, 'or');
  throw new ProvisoError(
    'bad-intent',
    `${describeObject(refOf(configMap))} has no key ${quoted(name)}${choices && `: set \`file\` to ${choices}`}`,
  );
}

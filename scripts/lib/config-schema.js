import { format } from 'prettier';
import * as z from 'zod';
import { configSchema } from '../../src/model/config.ts';

/** The JSON Schema with which an editor checks and completes `.github/proviso.yml`. */
export function configJsonSchema() {
  // Every section has a default, which the input side of a preprocessed schema does not show.
  const override = ({ zodSchema, jsonSchema }) => {
    const required = jsonSchema.required?.filter(
      (key) => !zodSchema.shape?.[key].safeParse(undefined).success,
    );
    jsonSchema.required = required?.length > 0 ? required : undefined;
  };
  const schema = z.toJSONSchema(configSchema, {
    io: 'input',
    target: 'draft-7',
    unrepresentable: 'any',
    override,
  });
  return format(JSON.stringify({ title: "Proviso's configuration", ...schema }), {
    parser: 'json',
    printWidth: 110,
  });
}

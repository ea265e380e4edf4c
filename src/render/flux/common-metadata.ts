import { merged } from '../../util/json-edit.ts';
import { type Json, objectAt } from '../../util/json.ts';
import type { Source } from '../source.ts';

/** The labels and annotations that a Kustomization or a HelmRelease puts on each of its objects, last of all. */
export function withCommonMetadata(source: Source, spec: Json | undefined): Source {
  const metadata = objectAt(spec, 'commonMetadata');
  if (!metadata) return source;
  return {
    ...source,
    settings: [source.settings, metadata],
    build: async (context) =>
      (await source.build(context)).map(({ text, parse }) => ({
        text: `${text}# ${JSON.stringify(metadata)}\n`,
        parse: () => parse().map((object) => ({ ...object, metadata: merged(object.metadata, metadata) })),
      })),
  };
}

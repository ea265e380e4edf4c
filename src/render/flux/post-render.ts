import { listAt, objectAt } from '../../util/json.ts';
import { overridesAlone, within } from '../../model/source.ts';
import { chunkOf, documentsOf, type Held } from '../documents.ts';
import { kustomize } from '../kustomize/source.ts';
import { withFluxSettings } from '../kustomize/overrides.ts';
import type { Source } from '../source.ts';

/** A HelmRelease's post-renderers: Kustomize patches and images, applied to what the chart gives. */
export function withPostRenderers(source: Source, { object, valueSource }: Held): Source {
  const steps = listAt(object, 'spec', 'postRenderers').map((step) => objectAt(step, 'kustomize') ?? {});
  if (steps.length === 0) return source;
  const files = overridesAlone(
    steps
      .map((_, index) => ({
        valueSource: within(valueSource, 'spec', 'postRenderers', index, 'kustomize'),
        imagesAsText: false,
      }))
      .toReversed(),
  );
  return {
    ...source,
    settings: [source.settings, steps],
    async build(context) {
      let output = (await source.build(context))
        .flatMap((chunk) => chunk.parse())
        .map((one) => JSON.stringify(one))
        .join('\n---\n');
      for (const { patches, images } of steps) {
        // Inline text only: a patch with a `path` could name a URL.
        const inline = listAt(patches).map((patch) => ({
          patch: objectAt(patch)?.patch,
          target: objectAt(patch)?.target,
        }));
        const kustomization = withFluxSettings({ resources: ['chart.yaml'] }, { patches: inline, images });
        output = await kustomize(
          ['.'],
          undefined,
          new Map([
            ['chart.yaml', `---\n${output}`],
            ['kustomization.yaml', JSON.stringify(kustomization)],
          ]),
        );
      }
      return documentsOf(output).map((text) => chunkOf(text, 'the output of a post-renderer'));
    },
    files: async (context) => [...(await source.files(context)), files],
  };
}

import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { fileValueSource, type HelmFiles, type Release } from '../../model/source.ts';
import { chunkOf, documentsOf, readValues } from '../documents.ts';
import type { Inputs } from '../inputs.ts';
import { type BuildContext, emptySource, type Source } from '../source.ts';
import { type ChartFiles, defaultsOf, referencesOf, templatesOf, textOf } from './chart-content.ts';
import { chartLoader } from './chart-files.ts';
import { withoutRandom } from './random-values.ts';
import { helmTemplate } from './template.ts';

const RANDOM =
  /\b(?:rand[A-Z]\w+|uuidv4|gen(?:CA|PrivateKey|\w*Cert)\w*|htpasswd|bcrypt|encryptAES|shuffle|now)\b/;
const CLOCK = /\bnow\b/;

/** What Helm renders for a release. Flux can put other values files in place of the chart's own. */
export async function helmSource(release: Release, inputs: Inputs, usesDefaults = true): Promise<Source> {
  const loadWhole = await chartLoader(release.chart, inputs);
  const load = async (context: BuildContext): Promise<ChartFiles> =>
    new Map([...(await loadWhole(context))].filter(([path]) => usesDefaults || path !== 'values.yaml'));
  const { layers, versionSource, ...settings } = release;
  const given = layers.map((layer) => ({ ...layer, valueSource: null }));
  return {
    ...emptySource(inputs),
    settings: [settings, usesDefaults, given],
    releases: [release],
    valueSources: [...layers.map(({ valueSource }) => valueSource), versionSource].filter(
      (valueSource) => valueSource !== null,
    ),
    async build(context) {
      const chart = await load(context);
      // Values can hold templates too, which a chart expands with `tpl`.
      const templates = templatesOf(chart) + textOf(chart, 'values.yaml') + JSON.stringify(given);
      const asksCluster = /\.Capabilities\b|^kubeVersion:/m.test(
        `${templates}\n${textOf(chart, 'Chart.yaml')}`,
      );
      const actions = templates.match(/\{\{[^}]*/g)?.join('\n') ?? '';
      const flags = asksCluster ? await capabilityFlags(context) : [];
      const rendering = helmTemplate(release, chart, flags);
      // What differs between two renderings of the same input is not a change.
      const again = async (): Promise<string> => {
        if (CLOCK.test(actions)) await rendering.then(() => sleep(1000));
        return helmTemplate(release, chart, flags);
      };
      const [first, second] = await Promise.all([rendering, RANDOM.test(actions) ? again() : undefined]);
      const source = `the output of chart ${release.name}`;
      const documents = documentsOf(first);
      return (
        second === undefined ? documents : await withoutRandom(documents, documentsOf(second), source)
      ).map((text) => chunkOf(text, source));
    },
    async files(context) {
      const chart = await attempt(load(context));
      const ownValues =
        release.chart.kind === 'local' && usesDefaults
          ? await inputs.snapshot.resolve(`${release.chart.path}/values.yaml`)
          : undefined;
      const files: HelmFiles = {
        kind: 'helm',
        release,
        defaults: chart instanceof ProvisoError ? {} : defaultsOf(chart),
        defaultsSource: ownValues ? fileValueSource(await readValues(inputs.snapshot, ownValues)) : null,
        references: chart instanceof ProvisoError ? [] : referencesOf(chart),
      };
      return [files];
    },
  };
}

async function capabilityFlags(context: BuildContext): Promise<string[]> {
  const capabilities = await context.capabilities();
  return capabilities
    ? [`--kube-version=${capabilities.kubeVersion}`, `--api-versions=${capabilities.apiVersions.join(',')}`]
    : [];
}

import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, ProvisoError } from '../../model/errors.ts';
import { merged } from '../../model/json-edit.ts';
import { isObject, type JsonObject, type JsonPath, listAt, stringAt } from '../../model/json.ts';
import { redact } from '../../model/redact.ts';
import { fileHolder, type HelmFiles, type Release } from '../../model/source.ts';
import { clipped } from '../../model/words.ts';
import { parseYaml } from '../../model/yaml.ts';
import { type ChartFiles, planChart } from './chart-files.ts';
import { chunkOf, documentsOf, readYaml } from '../documents.ts';
import type { Inputs } from '../inputs.ts';
import { withoutRandom } from './random-values.ts';
import { runRenderer, SCRATCH } from '../sandbox.ts';
import { type BuildContext, emptySource, type Source } from '../source.ts';

export const CHART_FOLDER = `${SCRATCH}/chart`;

const RANDOM =
  /\{\{[^}]*\b(?:rand[A-Z]\w+|uuidv4|gen(?:CA|PrivateKey|\w*Cert)\w*|htpasswd|bcrypt|encryptAES|shuffle|now)\b/;
const CLOCK = /\{\{[^}]*\bnow\b/;

export async function helmSource(release: Release, inputs: Inputs): Promise<Source> {
  const load = await planChart(release.chart, inputs);
  const { layers, versionHolder, ...settings } = release;
  return {
    ...emptySource(inputs),
    settings: [settings, layers.map((layer) => ({ ...layer, holder: null }))],
    releases: [release],
    holders: [...layers.map(({ holder }) => holder), versionHolder].filter((holder) => holder !== null),
    async build(context) {
      const chart = await load(context);
      const templates = templatesOf(chart);
      const flags = [
        ...(/\.Capabilities\b|^kubeVersion:/m.test(templates + textOf(chart, 'Chart.yaml'))
          ? await capabilityFlags(context)
          : []),
        ...schemaFlags(chart),
      ];
      const render = (): Promise<string> => helmTemplate(release, chart, flags);
      // What differs between two renderings of the same input is not a change.
      const again = (): Promise<string> => sleep(CLOCK.test(templates) ? 1100 : 0).then(render);
      const [first, second] = await Promise.all([render(), RANDOM.test(templates) ? again() : undefined]);
      const source = `the output of chart ${release.name}`;
      const documents = documentsOf(first);
      return (second === undefined ? documents : withoutRandom(documents, documentsOf(second), source)).map(
        (text) => chunkOf(text, source),
      );
    },
    async files(context) {
      const chart = await attempt(load(context));
      const ownValues =
        release.chart.kind === 'local'
          ? await inputs.snapshot.resolve(`${release.chart.path}/values.yaml`)
          : undefined;
      const files: HelmFiles = {
        kind: 'helm',
        release,
        defaults: chart instanceof ProvisoError ? {} : defaultsOf(chart, ''),
        defaultsHolder: ownValues ? fileHolder(await readYaml(inputs.snapshot, ownValues)) : null,
        references: chart instanceof ProvisoError ? [] : referencesOf(chart),
      };
      return [files];
    },
  };
}

async function helmTemplate(release: Release, chart: ChartFiles, flags: string[]): Promise<string> {
  const made = new Map<string, string | Uint8Array>(
    [...chart].map(([path, bytes]) => [`${CHART_FOLDER}/${path}`, bytes]),
  );
  const scratch = (content: string): string => {
    const path = `${SCRATCH}/value-${made.size}`;
    made.set(path, content);
    return path;
  };
  const values = release.layers.flatMap((layer) => {
    if (layer.kind === 'values') return [`--values=${scratch(JSON.stringify(layer.values))}`];
    return layer.parameters.map(({ name, value, forceString, isLiteral }) => {
      const [key, text] = [name, value].map((part) => (typeof part === 'object' ? '' : String(part ?? '')));
      if (isLiteral === true) return `--set-file=${key?.replaceAll(/[,=]/g, '\\$&')}=${scratch(text ?? '')}`;
      // As in Argo CD, a comma is part of the value unless the value is a `{list}`.
      return `--set${forceString === true ? '-string' : ''}=${key}=${/^\{.*\}$/.test(text ?? '') ? text : text?.replace(/(?<!\\),/g, '\\,')}`;
    });
  });
  const args = [
    'template',
    CHART_FOLDER,
    `--name-template=${release.name.replaceAll('{', '')}`,
    `--namespace=${release.namespace}`,
    '--skip-tests',
  ];
  const { status, stdout, stderr } = await runRenderer(
    'helm',
    [...args, ...flags, ...release.flags, ...values],
    undefined,
    made,
  );
  if (status === 0) return stdout.toString();
  const complaint = stderr.replace(/^[^]*?Error: /, '').replace(/\n+Use --debug[^]*/, '');
  throw new ProvisoError('bad-yaml', `helm template failed: ${clipped(redact(complaint), 600)}`);
}

async function capabilityFlags(context: BuildContext): Promise<string[]> {
  const capabilities = await context.capabilities();
  return capabilities
    ? [`--kube-version=${capabilities.kubeVersion}`, `--api-versions=${capabilities.apiVersions.join(',')}`]
    : [];
}

/** A schema that refers to a URL or a file would have Helm fetch or read it. */
function schemaFlags(chart: ChartFiles): string[] {
  const schemas = [...chart.keys()].filter((path) => path.endsWith('values.schema.json'));
  return schemas.some((path) => /"\$ref"\s*:\s*"[^#]/.test(textOf(chart, path)))
    ? ['--skip-schema-validation']
    : [];
}

export function valuesIn(text: string, source: string): JsonObject {
  const values = parseYaml(text, source, { lastKeyWins: true }).flatMap(({ value }) =>
    value === null ? [] : [value],
  );
  if (!values.every(isObject)) throw new ProvisoError('bad-yaml', `${source}: values must be a map`);
  return values.reduce(merged, {});
}

function textOf(chart: ChartFiles, path: string): string {
  return new TextDecoder().decode(chart.get(path));
}

function templatesOf(chart: ChartFiles, prefix = /(?:^|\/)templates\/(?!tests\/|NOTES)/): string {
  return [...chart.keys()]
    .filter((path) => prefix.test(path))
    .map((path) => textOf(chart, path))
    .join('\n');
}

/** The chart's defaults, with each subchart's under its name or alias. */
function defaultsOf(chart: ChartFiles, root: string): JsonObject {
  const own = valuesIn(textOf(chart, `${root}values.yaml`), 'values.yaml');
  const subcharts = listAt(
    valuesIn(textOf(chart, `${root}Chart.yaml`), 'Chart.yaml'),
    'dependencies',
  ).flatMap((dependency) => {
    const name = stringAt(dependency, 'name');
    return name && chart.has(`${root}charts/${name}/Chart.yaml`)
      ? [[stringAt(dependency, 'alias') ?? name, defaultsOf(chart, `${root}charts/${name}/`)] as const]
      : [];
  });
  return merged(Object.fromEntries(subcharts), own);
}

function referencesOf(chart: ChartFiles): JsonPath[] {
  const written = new Set(templatesOf(chart, /^templates\//).match(/(?<=\.Values\.)\w+(?:\.\w+)*/g));
  return [...written].map((reference) => reference.split('.'));
}

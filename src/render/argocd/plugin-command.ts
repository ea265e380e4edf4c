import { parseArgs, type ParseArgsOptionsConfig } from 'node:util';
import { parse } from 'shell-quote';
import { PLACEHOLDER } from '../../kube/release.ts';
import { type Json, type JsonObject, stringsAt } from '../../util/json.ts';

/** What a plugin does, where that is only to run Helm, Kustomize, or Kustomize on a file that Helm writes. */
export interface PluginSteps {
  /** As the `helm` of an Application's source. */
  helm?: JsonObject;
  helmOutput?: string | undefined;
  kustomizeOptions?: string[];
}

const [TEXT, TEXTS, FLAG] = [
  { type: 'string' },
  { type: 'string', multiple: true },
  { type: 'boolean' },
] as const;
const KUSTOMIZE_OPTIONS = {
  'enable-helm': FLAG,
  'enable-alpha-plugins': FLAG,
  'enable-exec': FLAG,
  'load-restrictor': TEXT,
  'helm-kube-version': TEXT,
  'helm-api-versions': TEXTS,
  reorder: TEXT,
} as const;
const HELM_OPTIONS = {
  namespace: { ...TEXT, short: 'n' },
  'name-template': TEXT,
  values: { ...TEXTS, short: 'f' },
  set: TEXTS,
  'set-string': TEXTS,
  'kube-version': TEXT,
  'api-versions': { ...TEXTS, short: 'a' },
  'include-crds': FLAG,
  'skip-tests': FLAG,
  'skip-schema-validation': FLAG,
  'dependency-update': FLAG,
} as const;

// These alter no output: Proviso fetches a chart's dependencies itself.
const PREPARATION =
  /^(?:helm (?:dep(?:endency|endencies)? (?:build|update|up)|repo (?:add|update))\b|set( -[euxo]+| pipefail)+$)/;

/** Undefined where the plugin does anything else. Nothing is run: the commands are only read. */
export function stepsOf(
  definition: JsonObject,
  variables: ReadonlyMap<string, string>,
): PluginSteps | undefined {
  const commands = [definition.init, definition.generate].flatMap((step) => commandsOf(step, variables));
  const steps: PluginSteps = {};
  for (const words of commands.filter((one) => one.length > 0 && !PREPARATION.test(one.join(' ')))) {
    const output = words.at(-2) === '>' ? words.at(-1) : undefined;
    const [program, verb, ...rest] = output === undefined ? words : words.slice(0, -2);
    const isSecrets = program === 'helm' && verb === 'secrets' && rest[0] === 'template';
    if (steps.kustomizeOptions) return undefined;
    if (program === 'helm' && (verb === 'template' || isSecrets) && !steps.helm) {
      steps.helm = helmSettings(isSecrets ? rest.slice(1) : rest, isSecrets);
      steps.helmOutput = output;
      if (!steps.helm) return undefined;
    } else if (
      ['kustomize build', 'kubectl kustomize'].includes(`${program} ${verb}`) &&
      output === undefined
    ) {
      if (!parsed(rest, KUSTOMIZE_OPTIONS)?.positionals.every(isHere)) return undefined;
      steps.kustomizeOptions = rest;
    } else return undefined;
  }
  const isWhole = steps.helm
    ? (steps.helmOutput === undefined) === !steps.kustomizeOptions
    : steps.kustomizeOptions;
  return isWhole ? steps : undefined;
}

/** The words of each command. Whatever a shell would do beyond that comes out as a command that nothing accepts. */
function commandsOf(step: Json | undefined, variables: ReadonlyMap<string, string>): string[][] {
  const words = [...stringsAt(step, 'command'), ...stringsAt(step, 'args')];
  const [shell = '', option = '', script] = words;
  if (!/^(?:\/[\w/]+\/)?(?:ba)?sh$/.test(shell) || !/^-[eux]*c$/.test(option) || script === undefined)
    return [words];
  // Text in single quotes is not expanded. A value that is not plain words would need a real shell.
  const expanded = script.replace(/'[^']*'|\$(?:\{(\w+)\}|(\w+))/g, (all, braced?: string, bare?: string) => {
    const name = braced ?? bare;
    const value =
      name === undefined ? all : (variables.get(name) ?? (name.startsWith('ARGOCD_ENV_') ? '' : '$'));
    return name === undefined || /^[\w .,:=/@+-]*$/.test(value) ? value : '$';
  });
  if (/[$`]/.test(expanded)) return [['shell']];
  const commands: string[][] = [];
  for (const line of expanded.replaceAll('\\\n', ' ').split('\n')) {
    commands.push([]);
    for (const token of parse(line)) {
      if (typeof token === 'string') commands.at(-1)?.push(token);
      else if (!('op' in token)) continue;
      else if (token.op === '>') commands.at(-1)?.push('>');
      else commands.push(token.op === '&&' || token.op === ';' ? [] : ['shell']);
    }
  }
  return commands;
}

function helmSettings(args: string[], decrypts: boolean): JsonObject | undefined {
  const command = parsed(args, HELM_OPTIONS);
  if (!command || command.positionals.length > 2 || !isHere(command.positionals.at(-1))) return undefined;
  const { values, positionals } = command;
  const parameters = (list: string[] | undefined, forceString: boolean): Json[] =>
    (list ?? [])
      .flatMap((text) => text.split(/(?<!\\),(?![^{]*\})/))
      .map((pair) => ({ name: pair.split('=')[0], value: pair.slice(pair.indexOf('=') + 1), forceString }));
  // The placeholder stands for what only the cluster knows, and a chart is asked about the real cluster anyway.
  const known = (list: (string | undefined)[]): string[] =>
    list.flatMap((one) => (one && one !== PLACEHOLDER ? one : []));
  return {
    releaseName: values['name-template'] ?? (positionals.length === 2 ? positionals[0] : 'release-name'),
    namespace: values.namespace ?? 'default',
    valueFiles: (values.values ?? [])
      .flatMap((list) => list.split(','))
      .map((path) => (decrypts && !path.includes('://') ? `secrets://${path}` : path)),
    parameters: [...parameters(values.set, false), ...parameters(values['set-string'], true)],
    kubeVersion: known([values['kube-version']])[0],
    apiVersions: known(values['api-versions'] ?? []),
    skipCrds: values['include-crds'] !== true,
    skipSchemaValidation: values['skip-schema-validation'],
  };
}

/** What Argo CD's `kustomize.buildOptions`, or a plugin's, mean for a rendering. */
export function buildOptionsOf(args: string[]): { mayLeaveRoot: boolean; helmFlags: string[] } {
  const { values } = parseArgs({ args, options: KUSTOMIZE_OPTIONS, strict: false });
  const flags = (name: string, given: unknown): string[] =>
    [given]
      .flat()
      .flatMap((one) => (typeof one === 'string' && one !== PLACEHOLDER ? `--${name}=${one}` : []));
  return {
    mayLeaveRoot: /--load[-_]restrictor[= ](?:LoadRestrictions)?None/i.test(args.join(' ')),
    helmFlags: [
      ...flags('kube-version', values['helm-kube-version']),
      ...flags('api-versions', values['helm-api-versions']),
    ],
  };
}

function parsed<const Options extends ParseArgsOptionsConfig>(
  args: string[],
  options: Options,
): ReturnType<typeof parseArgs<{ options: Options; allowPositionals: true }>> | undefined {
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch {
    return undefined;
  }
}

function isHere(path: string | undefined): boolean {
  return path === '.' || path === './';
}

import type { Config } from '../../model/config.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { nodesOf } from '../../util/json-edit.ts';
import { isObject, type Json, type JsonObject, objectAt, stringAt, valueAt } from '../../util/json.ts';
import { parseYaml } from '../../yaml/parse.ts';
import { MANIFEST } from '../documents.ts';
import type { Inputs } from '../inputs.ts';
import { generatedMaps } from '../kustomize/generated-maps.ts';

/** Argo CD's own settings, as the configuration gives them or as this repository installs it. */
export interface Installation {
  /** Undefined where neither has any. */
  buildOptions(): Promise<string[] | undefined>;
  /** The definitions of the plugin of this name, or with none, of each plugin that finds its sources itself. */
  plugins(name: string | undefined): Promise<JsonObject[]>;
}

// As a key of `argocd-cm`, of the chart's values or of the operator's resource, or as the path of a JSON patch.
const BUILD_OPTIONS =
  /^[^#\n]*kustomize\.?buildOptions[\w.]*["']?(?:\s+value)?\s*[:=]\s*(?:[>|][-+]?\s+)?["']?((?:--[^\n"'#]*\s*)+)/gim;

export function installationOf(
  inputs: Inputs,
  { kustomizeBuildOptions, plugins }: Config['argocd'],
): Installation {
  const { snapshot } = inputs;

  /** The texts that hold one of these words, each with the files that it comes from. */
  async function textsHolding(words: string[]): Promise<{ text: string; files: string[] }[]> {
    const written = (await snapshot.filesHolding(words))
      .filter((path) => MANIFEST.test(path))
      .map(async (path) => {
        const entry = await snapshot.entry(path);
        const text = entry && (await attempt(snapshot.text(entry)));
        return typeof text === 'string' ? [{ text, files: [path] }] : [];
      });
    const generated = (await generatedMaps('argocd-cm', snapshot)).flatMap(({ object, file, sources }) =>
      Object.keys(objectAt(object, 'data') ?? {}).map((key) => {
        const value = stringAt(object, 'data', key) ?? '';
        return { text: key.startsWith('kustomize.') ? `${key}=${value}` : value, files: [file, ...sources] };
      }),
    );
    return [
      ...(await Promise.all(written)).flat(),
      ...generated.filter(({ text }) => words.some((word) => text.includes(word))),
    ];
  }

  async function found<T>(words: string[], read: (text: string) => T[]): Promise<T[]> {
    return (await textsHolding(words)).flatMap(({ text, files }) => {
      const settings = read(text);
      if (settings.length > 0) for (const file of files) inputs.consulted.add(file);
      return settings;
    });
  }

  return {
    async buildOptions() {
      const texts =
        kustomizeBuildOptions === undefined
          ? await found(['kustomize.buildOptions', 'kustomizeBuildOptions'], (text) =>
              [...text.matchAll(BUILD_OPTIONS)].map(([, options = '']) => options),
            )
          : [kustomizeBuildOptions];
      return texts.length === 0 ? undefined : texts.flatMap((text) => text.match(/\S+/g) ?? []);
    },
    async plugins(name) {
      const configured = plugins.find((plugin) => plugin.name === name);
      if (configured) return [{ generate: { command: ['sh', '-c', configured.command] } }];
      // A plugin that has a version goes by `name-version`.
      const word = name?.replace(/-v?\d[\w.]*$/, '') ?? 'discover:';
      return found([word], (text) =>
        definitionsIn(text).flatMap(({ name: own, spec }) =>
          (name ? own === name : spec.discover) ? [spec] : [],
        ),
      );
    },
  };
}

/** A definition may be a ConfigManagementPlugin, an entry of a list or a key of the chart's values, and any of those inside a string. */
function definitionsIn(text: string): { name: string; spec: JsonObject }[] {
  return documentsIn(text).flatMap((document) =>
    [...nodesOf(document)].flatMap(([path, node]) => {
      if (typeof node === 'string' && path.length > 0) return definitionsIn(node);
      if (!isObject(node) || !valueAt(node, 'generate', 'command')) return [];
      const name =
        stringAt(node, 'name') ?? stringAt(document, ...path.slice(0, -1), 'metadata', 'name') ?? path.at(-1);
      return [{ name: [name, stringAt(node, 'version')].filter(Boolean).join('-'), spec: node }];
    }),
  );
}

function documentsIn(text: string): Json[] {
  try {
    return /\bgenerate"?:/.test(text)
      ? parseYaml(text, 'a plugin', { lastKeyWins: true }).map(({ value }) => value)
      : [];
  } catch (error) {
    if (error instanceof ProvisoError) return [];
    throw error;
  }
}

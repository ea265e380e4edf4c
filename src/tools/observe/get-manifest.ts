import * as z from 'zod';
import type { KubeObject } from '../../kube/object.ts';
import { name } from '../../model/config-parts.ts';
import { redactField } from '../../redact/fields.ts';
import { withoutObjectValues } from '../../redact/report-values.ts';
import { ProvisoError } from '../../util/errors.ts';
import { mapStrings } from '../../util/json-edit.ts';
import { isObject, type Json, valueAt } from '../../util/json.ts';
import { clipped, listed, quoted } from '../../util/words.ts';
import { hasTargets, mayReadValues } from '../offers.ts';
import { defineTool, ok } from '../tool.ts';
import { assertNoSecret, isChosen, notInGit, VALUES_HIDDEN } from './in-git.ts';
import { scopeKeys } from './inputs.ts';
import { kindAndNameOf, openView } from './view.ts';

const MOST_OBJECTS = 10;
const MOST_CHARACTERS = 40_000;
/** The longest that one text may be, tried in turn until the object fits. */
const LONGEST_TEXTS = [MOST_CHARACTERS - 1000, 2000, 100];

export const getManifest = defineTool({
  name: 'get_manifest',
  description:
    "An object as Git wants it, rendered: a workload's env and limits, or the files in a ConfigMap.",
  class: 'observe',
  risk: 'low',
  isOpenTo: hasTargets,
  input: z.strictObject({
    ...scopeKeys,
    name,
    path: z
      .array(z.string().max(253))
      .max(20)
      .default([])
      .describe('Keys that lead to one part of a large object.'),
  }),
  output: z.object({
    commit: z.string(),
    manifests: z.array(
      z.object({
        target: z.string(),
        kind: z.string(),
        name: z.string(),
        manifest: z.unknown(),
        truncated: z.boolean().describe('If so, ask for a part with `path`.'),
      }),
    ),
    note: z.string().optional(),
  }),
  async run(input, session) {
    assertNoSecret(input);
    const view = await openView(session, input);
    const secrets = view.targets.flatMap((target) => target.secrets);
    const found = view.targets.flatMap(({ target, objects }) =>
      objects.filter((object) => isChosen(view, input, object)).map((object) => ({ target, object })),
    );
    if (found.length === 0) throw notInGit(view, input);
    const shown = (object: KubeObject): Json => {
      const safe = redactField(object, [], secrets) ?? null;
      return mayReadValues(session) ? safe : withoutObjectValues(safe);
    };
    const manifests = found.slice(0, MOST_OBJECTS).flatMap(({ target, object }) => {
      const part = input.path.reduce<Json | undefined>(
        (value, key) => valueAt(value, Array.isArray(value) ? Number(key) : key),
        shown(object),
      );
      return part === undefined ? [] : { target: target.name, ...kindAndNameOf(object), ...fitted(part) };
    });
    if (manifests.length === 0)
      throw new ProvisoError(
        'not-found',
        `${quoted(input.name)} has nothing at ${quoted(input.path.join('.'))}`,
      );
    const note = mayReadValues(session) ? undefined : VALUES_HIDDEN;
    return ok({ commit: session.base.commit.sha, manifests, note });
  },
});

function fitted(whole: Json): { manifest: Json; truncated: boolean } {
  const fits = (value: Json): boolean => JSON.stringify(value).length <= MOST_CHARACTERS;
  if (fits(whole)) return { manifest: whole, truncated: false };
  const shorter = LONGEST_TEXTS.map((most) => mapStrings(whole, (text) => clipped(text, most))).find(fits);
  const keys = isObject(whole) || Array.isArray(whole) ? Object.keys(whole) : [];
  return { manifest: shorter ?? `Too large. Its keys: ${listed(keys, 100)}.`, truncated: true };
}

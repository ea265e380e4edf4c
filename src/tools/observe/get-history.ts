import * as z from 'zod';
import type { KubeObject } from '../../kube/object.ts';
import { name } from '../../model/config-parts.ts';
import { ProvisoError } from '../../util/errors.ts';
import { compareText } from '../../util/words.ts';
import { hasTargets, mayReadValues } from '../offers.ts';
import { defineTool, ok } from '../tool.ts';
import { changeSchema, changesIn } from './history.ts';
import { assertNoSecret, isChosen as isInView, notInGit, unrenderedIn, VALUES_HIDDEN } from './in-git.ts';
import { scopeKeys } from './inputs.ts';
import { openView } from './view.ts';

const MOST_VERSIONS = 60;
const FEWEST_VERSIONS_EACH = 3;

export const getHistory = defineTool({
  name: 'get_history',
  description:
    'The commits that changed an object, or any in a namespace, newest first, with each field before and after. `git.revert` undoes one.',
  class: 'observe',
  risk: 'low',
  isOpenTo: hasTargets,
  input: z.strictObject({ ...scopeKeys, name: name.optional(), limit: z.int().min(1).max(20).default(5) }),
  output: z.object({
    commits: z.array(changeSchema),
    searchedBackTo: z.string().nullable().describe('Older changes may be missing. Null where none are.'),
    unrendered: z.array(z.string()).describe('What does not render now, and so was not searched.'),
    note: z.string().optional(),
  }),
  async run(input, session) {
    assertNoSecret(input);
    const view = await openView(session, input);
    const isChosen = (object: KubeObject): boolean => isInView(view, input, object);
    const all = view.targets
      .flatMap(({ units }) => units)
      .flatMap(({ unit, rendering }) => (rendering instanceof ProvisoError ? [] : { unit, rendering }));
    const holding = all.filter(({ rendering }) => rendering.all().some(isChosen));
    // An object that has been deleted may have been in any of them.
    const units = holding.length > 0 ? holding : all;
    const mostVersions = Math.max(Math.floor(MOST_VERSIONS / units.length), FEWEST_VERSIONS_EACH);
    const search = { isChosen, mostChanges: input.limit, mostVersions };
    const found = await Promise.all(
      units.map(({ unit, rendering }) => changesIn(session, unit, rendering, search)),
    );
    const changes = found.flatMap((one) => one.changes).toSorted((a, b) => compareText(b.at, a.at));
    if (input.name !== undefined && holding.length + changes.length === 0) throw notInGit(view, input);
    const ends = [...found.map(({ stoppedAt }) => stoppedAt?.toISOString()), changes[input.limit]?.at];
    return ok({
      commits: changes.slice(0, input.limit),
      searchedBackTo:
        ends
          .flatMap((end) => end ?? [])
          .toSorted(compareText)
          .at(-1) ?? null,
      unrendered: unrenderedIn(view),
      note: mayReadValues(session) ? undefined : VALUES_HIDDEN,
    });
  },
});

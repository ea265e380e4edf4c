import { isDeepStrictEqual } from 'node:util';
import type { Access } from '../cluster/access.ts';
import { clusterFailure } from '../footprint/facts.ts';
import { templateMatcher } from '../footprint/template-match.ts';
import type { Commit } from '../git/repository.ts';
import { attempt, ProvisoError } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import { LIMITS } from '../model/limits.ts';
import { describeObject, type KubeObject, refOf } from '../model/object.ts';
import { Refusal } from '../model/verdict.ts';
import { listed } from '../model/words.ts';
import { podTemplateOf, type Revision } from '../model/workload.ts';
import type { Layout } from '../render/layout.ts';
import type { Rendering } from '../render/rendering.ts';
import { type Base, clusterAmbiguity, layoutOf } from './base.ts';
import type { Subject } from './find-object.ts';

const NAME_THE_VERSION = 'Name the version that you want with `k8s.set_image`.';

/**
 * The pod template of an earlier revision, as Git had it. The cluster says which template that is, but
 * never supplies it: its copy has defaults, and may have values that were kept out of Git on purpose.
 */
export async function earlierTemplate(
  base: Base,
  subject: Subject,
  toRevision: number | undefined,
  access: Access,
): Promise<JsonObject> {
  const what = describeObject(refOf(subject.object));
  const present = podTemplateOf(subject.object) ?? {};
  const history = await liveHistory(base, subject, access);
  if (!history && toRevision !== undefined) {
    throw unavailable(
      `Revision numbers of ${what} exist only in the cluster, which was not read.`,
      'Leave out `toRevision` to restore the version before in Git.',
    );
  }
  const revision = history && chooseRevision(history.revisions, toRevision, what);
  const matches = templateMatcher(present, history && podTemplateOf(history.live));
  const isWanted = (template: JsonObject): boolean =>
    revision ? matches(template, revision.template) : !isDeepStrictEqual(template, present);
  if (isWanted(present)) {
    throw new Refusal(
      'no-effect',
      `Git already has the template of revision ${revision?.number} of ${what}; what runs was changed outside Git, or is not yet synced.`,
      'Have the controller sync the target, which restores it.',
    );
  }
  for await (const { rendering, object } of earlierVersions(base, subject)) {
    const template = podTemplateOf(object);
    if (!template || !isWanted(template)) continue;
    refuseDanglingReferences(template, rendering, await base.layout.render(subject.target));
    return template;
  }
  const missing = revision ? `the template of revision ${revision.number}` : 'an earlier template';
  throw unavailable(
    `None of the last ${LIMITS.historyDepth} versions of its target in Git has ${missing} of ${what}.`,
    NAME_THE_VERSION,
  );
}

async function liveHistory(
  base: Base,
  { target, object }: Subject,
  access: Access,
): Promise<{ live: KubeObject; revisions: Revision[] } | undefined> {
  if (access.basis === 'git' || clusterAmbiguity(target, await base.layout.targets())) return undefined;
  const history = await attempt(
    access.open(target.context).then(async (cluster) => {
      const live = await cluster.live(object);
      return live && { live, revisions: await cluster.revisions(live) };
    }),
  );
  if (!history)
    throw unavailable(
      `${describeObject(refOf(object))} is in Git, but not in the cluster.`,
      'Have the controller sync the target first.',
    );
  if (!(history instanceof ProvisoError)) return history;
  if (history.code === 'forbidden') return undefined;
  const { subject, reason, remedy } = clusterFailure(target.name, history.message);
  throw unavailable(`${subject}: ${reason}.`, remedy);
}

function chooseRevision(
  [current, ...earlier]: Revision[],
  number: number | undefined,
  what: string,
): Revision {
  const chosen = number === undefined ? earlier[0] : earlier.find((revision) => revision.number === number);
  if (chosen) return chosen;
  if (earlier.length === 0)
    throw unavailable(`The cluster keeps no earlier revision of ${what}.`, NAME_THE_VERSION);
  const remedy = `Choose ${listed(
    earlier.map((revision) => String(revision.number)),
    10,
    'or',
  )}.`;
  if (number === current?.number)
    throw new Refusal('no-effect', `${what} is already at revision ${number}.`, remedy);
  throw unavailable(`The cluster does not keep revision ${number} of ${what}.`, remedy);
}

/** The object at each earlier version of its target, newest first. Commits to other files cost nothing. */
async function* earlierVersions(
  base: Base,
  subject: Subject,
): AsyncGenerator<{ rendering: Rendering; object: KubeObject }> {
  let commit: Commit | undefined = base.commit;
  let layout: Layout = base.layout;
  let { target } = subject;
  for (let depth = 0; depth < LIMITS.historyDepth; depth++) {
    const { inputs } = await layout.source(target);
    commit = await base.repository.beforeLastChange(commit, [target.path, ...inputs.files.keys()]);
    if (!commit) return;
    ({ layout } = await layoutOf(base, commit.tree));
    target = (await layout.targets()).find(({ name }) => name === target.name) ?? target;
    // A version that does not render was never applied.
    const rendering = await attempt(layout.render(target));
    const object = rendering instanceof ProvisoError ? undefined : rendering.find(subject.object);
    if (object && !(rendering instanceof ProvisoError)) yield { rendering, object };
  }
}

/** A generated ConfigMap's name changes with its content, so an old template may name one that is gone. */
function refuseDanglingReferences(template: JsonObject, then: Rendering, now: Rendering): void {
  const text = JSON.stringify(template);
  const gone = then
    .changesTo(now)
    .filter(
      ({ after, object }) =>
        !after && /^(?:ConfigMap|Secret|PersistentVolumeClaim|ServiceAccount)$/.test(object.kind),
    )
    .map(({ object }) => refOf(object))
    .filter(({ name }) => text.includes(`ame":${JSON.stringify(name)}`));
  if (gone.length === 0) return;
  throw new Refusal(
    'cannot-edit',
    `The earlier template uses ${listed(gone.map(describeObject))}, which Git no longer has, so its pods could not start.`,
    `Have a person revert the commit that changed it. ${NAME_THE_VERSION.replace('Name', 'Or name')}`,
  );
}

function unavailable(message: string, remedy: string): Refusal {
  return new Refusal('facts-unavailable', message, remedy);
}

import type { Access } from '../../cluster/access.ts';
import { withFileValues } from '../../edit/config-file/config-file.ts';
import { fieldsOf, isGranted } from '../../edit/goals.ts';
import { strayFileGaps } from '../../footprint/stray-files.ts';
import type { Commit } from '../../git/repository.ts';
import {
  type ObjectChoice,
  type ChangeBuilder,
  type ReleaseChoice,
  type ObjectFilter,
  WORKLOAD,
  type WorkspaceChange,
} from '../../intent/action.ts';
import { actionOf } from '../../intent/actions.ts';
import { CredentialInIntent, credentialRefusal } from '../../intent/credentials.ts';
import type { Intent } from '../../intent/intent.ts';
import type { Promotion } from '../../model/background.ts';
import type { AgentConfig } from '../../model/config.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';
import { diffFields } from '../../kube/field-diff.ts';
import { nodesOf } from '../../util/json-edit.ts';
import { describeObject, type KubeObject, refOf, stableIdentityOf } from '../../kube/object.ts';
import { isEncrypted, isSecret } from '../../redact/redact.ts';
import { looksNamespaced, placed } from '../../kube/namespacing.ts';
import { Refusal } from '../../model/verdict.ts';
import type { DesiredObject } from '../../model/desired-object.ts';
import { count, listed, quoted } from '../../util/words.ts';
import type { Layout, RenderUnit } from '../../render/layout.ts';
import { type Base, layoutOf } from '../base.ts';
import { objectionToFile } from './edit-proof.ts';
import { cannotRender } from './edit-refusals.ts';
import { Finder, type Found } from './find-object.ts';
import { promotionOf } from './promotion.ts';
import { rollbackOf } from './rollback.ts';
import { strayFiles } from '../measure/stray-files.ts';
import { workspacesReached } from '../terraform/reach.ts';

export interface DesiredChanges {
  /** The base, or the base with commits undone. */
  start: { commit: Commit; layout: Layout };
  desiredObjects: DesiredObject[];
  /** What a reviewer should know that the two commits do not show. */
  notes: string[];
  promotions: Promotion[];
  /** The values of the Secrets beside the changed objects. */
  secrets: string[];
}

/** Has each action say what it wants. Changes to one object build on each other, in the intent's order. */
export async function desiredChangesOf(
  base: Base,
  intent: Intent,
  scope: AgentConfig | null,
  access: Access,
): Promise<DesiredChanges> {
  const plan = new Planner(base, scope, access);
  // Everything else is looked up in what the reverts leave.
  const changes = intent.changes.toSorted(
    (a, b) => Number(b.action === 'git.revert') - Number(a.action === 'git.revert'),
  );
  for (const change of changes) await actionOf(change).apply(change, plan);
  // A short value, such as a user's name, is no evidence that a secret was copied.
  const telling = plan.secrets.filter(({ length }) => length >= 12);
  const refusal = credentialRefusal(intent.changes, telling);
  if (refusal) throw refusal;
  return {
    start: plan.start,
    desiredObjects: [...plan.desiredObjects.values()],
    notes: plan.notes,
    promotions: plan.promotions,
    secrets: plan.secrets,
  };
}

class Planner implements ChangeBuilder {
  readonly now = new Date();
  readonly desiredObjects = new Map<string, DesiredObject>();
  readonly notes: string[] = [];
  readonly promotions: Promotion[] = [];
  readonly secrets: string[] = [];
  readonly withFileValues = withFileValues;
  start: DesiredChanges['start'];
  readonly #created: Found[] = [];
  readonly #base: Base;
  readonly #scope: AgentConfig | null;
  readonly #access: Access;

  constructor(base: Base, scope: AgentConfig | null, access: Access) {
    this.start = this.#base = base;
    this.#scope = scope;
    this.#access = access;
  }

  get #finder(): Finder {
    return new Finder(this.start.layout, this.#scope);
  }

  async change(
    choice: ObjectChoice,
    subject: ObjectFilter,
    wanted: (object: KubeObject) => KubeObject | undefined,
  ): Promise<void> {
    await this.#desired(await this.#finder.object(choice, subject, this.#created), wanted);
  }

  async changeRelease(choice: ReleaseChoice, wanted: (release: KubeObject) => KubeObject): Promise<void> {
    await this.#desired(await this.#finder.release(choice), wanted);
  }

  async create(manifest: KubeObject, target: string | undefined): Promise<void> {
    const unit = await this.#finder.home(refOf(manifest).namespace ?? undefined, target);
    const object = placed(manifest, looksNamespaced(manifest), unit.target.namespace);
    const rendering = await attempt(this.start.layout.render(unit));
    if (rendering instanceof ProvisoError) throw cannotRender(unit, rendering);
    const existing = rendering.find(object);
    if (this.#created.some((one) => keyOf(one) === keyOf({ unit, object })))
      throw new ProvisoError('bad-intent', `${describeObject(refOf(object))} is created twice`);
    this.#created.push({ unit, object });
    if (!existing) return this.#desired({ unit, object }, () => object, true);
    const rule = isGranted(existing, { path: [], from: undefined, to: object }) ? 'no-effect' : 'cannot-edit';
    throw new Refusal(
      rule,
      `${describeObject(refOf(object))} is already in Git.`,
      'Use `k8s.patch` to change it.',
    );
  }

  async restore(choice: ObjectChoice, subject: ObjectFilter, revision: number | undefined): Promise<void> {
    const found = await this.#finder.object(choice, subject);
    const { restored, hints, notes } = await rollbackOf(this.#base, found, revision, this.#access);
    for (const { object, restore } of restored)
      await this.#desired({ unit: found.unit, object }, restore, false, hints);
    this.notes.push(...notes);
  }

  async promote(choice: ObjectChoice, from: ReleaseChoice & { target: string }): Promise<void> {
    const found = await this.#finder.object(choice, WORKLOAD);
    const { promote, promotion, notes } = await promotionOf(
      this.#base,
      this.#finder,
      found,
      from,
      this.#access,
    );
    await this.#desired(found, promote);
    if (promotion.images.length > 0) this.promotions.push(promotion);
    this.notes.push(...notes);
  }

  async changeWorkspace(name: string, change: WorkspaceChange): Promise<void> {
    const { withWorkspaceChange } = await import('../terraform/change.ts');
    this.start = { ...this.start, layout: await withWorkspaceChange(this.start.layout, name, change) };
  }

  async revert(id: string): Promise<void> {
    const { repository, commit: tip } = this.#base;
    const commit = await repository.findCommit(id);
    const parent =
      commit && (await repository.isAncestor(commit, tip))
        ? await repository.findCommit(`${commit.sha}^`)
        : undefined;
    if (!commit || !parent) {
      throw new Refusal(
        'facts-unavailable',
        `${quoted(id)} is not a commit of the base branch that has a parent.`,
        'Give the id of the commit or merge that is on that branch.',
      );
    }
    const { tree, conflicts } = await repository.reverted(this.start.commit, commit, parent);
    const remedy = 'Name the value that you want with another action, or have a person revert it.';
    // A commit's files may lie outside an agent's scope.
    const named = (files: string[]): string => (this.#scope ? count(files.length, 'file') : listed(files));
    if (conflicts.length > 0)
      throw new Refusal(
        'cannot-edit',
        `Later commits changed the same lines of ${named(conflicts.map(quoted))}.`,
        remedy,
      );
    const { layout, changed } = await layoutOf(this.#base, tree);
    for (const path of changed) {
      const objection =
        (await objectionToFile(this.#base.layout, path, 'The commit changed')) ??
        (await objectionToFile(layout, path, 'The commit changed'));
      if (objection)
        throw this.#scope
          ? new Refusal(
              objection.rule,
              'The commit changed a file that is guarded or encrypted.',
              objection.remedy,
            )
          : objection;
    }
    const { owned } = await workspacesReached(
      this.#base.layout.snapshot,
      layout.snapshot,
      changed,
      layout.config.workspaces,
    );
    const stray = (await strayFiles(this.#base.layout, layout, changed)).filter(
      ({ path }) => !owned.has(path),
    );
    const outside = strayFileGaps(stray, false).map(({ subject }) => subject);
    if (outside.length > 0)
      throw new Refusal(
        'cannot-edit',
        `The commit also changed ${named(outside)}, which no target is made from.`,
        remedy,
      );
    this.start = { commit: await repository.writeCommit(this.start.commit, [], 'Undo\n', tree), layout };
  }

  async #desired(
    { unit, object }: Found,
    wanted: (object: KubeObject) => KubeObject | undefined,
    isNew = false,
    hints?: DesiredObject['hints'],
  ): Promise<void> {
    const what = describeObject(refOf(object));
    if (isEncrypted(object))
      throw new Refusal(
        'cannot-edit',
        `${what} is encrypted.`,
        'Have a person who holds the key make this change.',
      );
    const key = keyOf({ unit, object });
    const earlier = this.desiredObjects.get(key) ?? {
      before: isNew ? undefined : object,
      wanted: object,
      hints,
    };
    if (!earlier.wanted)
      throw new ProvisoError('bad-intent', `${what} is changed after the intent deletes it`);
    const after = wanted(earlier.wanted);
    const desired = { ...earlier, unit: unit.ref, object: earlier.before ?? after ?? object, wanted: after };
    const setsData = diffFields(desired.before ?? {}, desired.wanted ?? {}).some(
      ({ path: [field], to }) => to !== undefined && (field === 'data' || field === 'stringData'),
    );
    if (isSecret(object) && setsData) throw new CredentialInIntent("a Secret's data", 'k8s.patch');
    this.desiredObjects.set(key, desired);
    await this.#learnSecrets(unit);
  }

  async #learnSecrets(unit: RenderUnit): Promise<void> {
    const { layout } = this.start;
    const rendering = await attempt(layout.render(await layout.part({ target: unit.ref.target })));
    if (!(rendering instanceof ProvisoError)) this.secrets.push(...rendering.secretValues());
  }
}

function keyOf({ unit, object }: Found): string {
  return JSON.stringify([unit.ref, stableIdentityOf(object)]);
}

/** That a chart puts a value into a Secret shows only once the value is rendered. */
export async function assertMakesNoSecret(
  { start, desiredObjects }: DesiredChanges,
  edited: Layout,
): Promise<void> {
  for (const desired of desiredObjects) {
    const [before = [], after = []] = await Promise.all(
      [start.layout, edited].map(async (layout) => {
        const rendering = await attempt(layout.part(desired.unit).then((unit) => layout.render(unit)));
        return rendering instanceof ProvisoError ? [] : rendering.secretValues();
      }),
    );
    const made = new Set(after).difference(new Set(before));
    const given = fieldsOf(desired).flatMap(({ to }) => [...nodesOf(to)]);
    if (given.some(([, value]) => typeof value !== 'object' && made.has(String(value))))
      throw new CredentialInIntent('a value that the chart puts into a Secret', 'helm.set_values');
  }
}

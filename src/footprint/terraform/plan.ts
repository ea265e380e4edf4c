import { type JsonObject, listAt, stringAt, stringsAt } from '../../util/json.ts';
import { type Callout, calloutKindSchema, type Plan, type TerraformSettings } from '../../model/terraform.ts';
import type { Level } from '../../model/verdict.ts';
import { compareText, distinct, listed, quoted } from '../../util/words.ts';
import { differencesOf } from './attributes.ts';
import { calloutsOf } from './callouts.ts';
import { costOf } from './cost.ts';
import { dependentsOf } from './dependents.ts';
import { asPlan, type Change, changesIn, isDestroy, statusOf } from './document.ts';
import { ASPECTS, aspectsOf, levelOf, lossOf } from './levels.ts';
import { type Assessed, driftOf, resourceFacts } from './resources.ts';
import { type Secrets, secretsOf } from './secrets.ts';
import { typeReader } from './types.ts';
import { membersOf } from './values.ts';

export interface PlanOptions {
  environment: string | null;
  settings: TerraformSettings;
  /** What `infracost diff` or `infracost breakdown` prints with `--format json`. */
  infracost?: unknown;
  /** The state is somewhere that the plan could not see, so all looks new and nothing is destroyed. */
  lacksState?: boolean;
}

const MOST_CALLOUTS = 200;

/** The facts of what `terraform show -json` or `tofu show -json` prints for a saved plan. */
export function readPlan(json: unknown, options: PlanOptions): Plan {
  const plan = asPlan(json);
  const secrets = secretsOf(plan);
  const all = assess(plan, options, secrets);
  const where = (holds: (change: Change) => unknown): string[] =>
    all.flatMap(({ change, address }) => (holds(change) ? address : [])).toSorted(compareText);
  const doing = (wanted: Change['action']): string[] => where(({ action }) => action === wanted);
  const { status, note } = statusOf(plan, doing('unknown'));
  const invoked = distinct(
    listAt(plan, 'action_invocations').map((one) => secrets.address(stringAt(one, 'address') ?? 'action')),
  );
  const isWhole = status === 'passed' && invoked.length === 0 && !options.lacksState;
  const callouts = calloutsIn(all, invoked);
  const { drift, omitted: omittedDrift } = driftOf(changesIn(plan, 'resource_drift'), all, secrets);
  const { dependents, omitted: omittedDependents } = dependentsOf(
    plan,
    all.filter(reachesOthers).map(({ change }) => change.address),
  );
  const cost = costOf(all, options.settings.prices, options.infracost, secrets);
  const destroys = where(isDestroy);
  return {
    add: all.filter(({ change }) => change.creates).length,
    change: doing('update').length,
    destroy: destroys.length,
    destroys,
    replaces: doing('replace'),
    imports: where(({ imports }) => imports),
    moves: where(({ movedFrom }) => movedFrom),
    forgets: doing('forget'),
    resources: resourceFacts(all, secrets),
    outputs: distinct(
      membersOf(plan, 'output_changes').flatMap(([name, change]) =>
        stringsAt(change, 'actions').join() === 'no-op' ? [] : name,
      ),
    ),
    callouts: callouts.slice(0, MOST_CALLOUTS),
    drift,
    dependents,
    omitted: {
      callouts: Math.max(0, callouts.length - MOST_CALLOUTS),
      drift: omittedDrift,
      dependents: omittedDependents,
    },
    ...classify(all, isWhole ? undefined : unseenIn(invoked, options)),
    ...undoOf(all, isWhole),
    cost:
      (status !== 'passed' || options.lacksState) && cost.monthlyDelta === 0
        ? { ...cost, monthlyDelta: null }
        : cost,
    status,
    note,
  };
}

/** Destroys first, then by level and address, so that whatever is cut later matters least. */
function assess(plan: JsonObject, { environment, settings }: PlanOptions, secrets: Secrets): Assessed[] {
  const typeOf = typeReader(settings);
  return changesIn(plan, 'resource_changes')
    .filter(({ action }) => action !== 'none')
    .map((change): Assessed => {
      const type = typeOf(change);
      const differences = change.creates || change.action === 'update' ? differencesOf(change) : [];
      const callouts = calloutsOf(change, type, differences, secrets);
      const aspects = aspectsOf(change, type, differences, callouts, environment);
      const address = secrets.address(change.address);
      const loss = lossOf(change, type, differences);
      return { change, address, type, differences, callouts, aspects, level: levelOf(aspects), loss };
    })
    .toSorted(
      (a, b) =>
        Number(isDestroy(b.change)) - Number(isDestroy(a.change)) ||
        compareText(b.level, a.level) ||
        compareText(a.address, b.address),
    );
}

function reachesOthers({ change, level }: Assessed): boolean {
  return isDestroy(change) || change.action === 'forget' || (change.action === 'update' && level !== 'L1');
}

function calloutsIn(all: readonly Assessed[], invoked: readonly string[]): Callout[] {
  const rank = ({ kind }: Callout): number => calloutKindSchema.options.indexOf(kind);
  return [
    ...invoked.map((address): Callout => ({
      address,
      kind: 'unseen',
      text: 'is invoked, and a plan does not show its effect',
    })),
    ...all.flatMap(({ address, callouts }) => callouts.map((callout) => ({ address, ...callout }))),
  ].toSorted((a, b) => rank(a) - rank(b));
}

function named(some: readonly { address: string }[], most: number): string {
  return listed(
    some.map(({ address }) => quoted(address)),
    most,
  );
}

/** Why the plan does not show all that would happen, as the words after "it". */
function unseenIn(invoked: readonly string[], { lacksState }: PlanOptions): string {
  if (lacksState)
    return 'was planned without its state, which is in no backend, so what it destroys is not known';
  return invoked.length > 0 ? `invokes ${listed(invoked.map(quoted), 3)}` : 'has no whole plan';
}

function classify(all: readonly Assessed[], unseen: string | undefined): Pick<Plan, 'level' | 'levelCauses'> {
  const level = all.reduce<Level>(
    (highest, one) => (one.level > highest ? one.level : highest),
    unseen ? 'L3' : 'L1',
  );
  const causes = Object.entries(ASPECTS).flatMap(([aspect, [own, words]]) => {
    const some = own === level ? all.filter(({ aspects }) => aspects.some((one) => one === aspect)) : [];
    return some.length > 0 ? `${words} ${named(some, 3)}` : [];
  });
  return { level, levelCauses: [...(level === 'L3' && unseen ? [unseen] : []), ...causes] };
}

function undoOf(all: readonly Assessed[], isWhole: boolean): Pick<Plan, 'undo' | 'losses'> {
  const lost = [...Map.groupBy(all, ({ loss }) => loss)].flatMap(([loss, some]) =>
    loss ? `${loss} ${named(some, 5)}` : [],
  );
  const forgotten = all.filter(({ change }) => change.action === 'forget');
  const isDisruptive = forgotten.length > 0 || all.some(({ change }) => isDestroy(change));
  const mildest = isDisruptive ? 'disruptive' : 'reversible';
  return {
    undo: lost.length > 0 ? 'irreversible' : isWhole ? mildest : null,
    losses: [...lost, ...(forgotten.length > 0 ? [`the state's record of ${named(forgotten, 5)}`] : [])],
  };
}

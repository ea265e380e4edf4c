import { Dice } from '../../../lab/faults/dice.ts';
import { applicationSettings, isLongRunning, objectsOf, releaseSettings } from './application.ts';
import { draw, DRIFTS, EDITS } from './edits.ts';

/** What Git holds at one commit. `settings` are the declaration's, and are null once that is removed. */
export interface State {
  objects: any[];
  settings: any;
  version: number;
}

export type Scenario = ReturnType<typeof scenarioOf>;

/** An application, what happens to it before it is measured, and the change. The seed decides all of it. */
export function scenarioOf(seed: number, schemas) {
  const dice = new Dice(`differential ${seed}`);
  const controller = dice.chance(0.6) ? 'argocd' : 'helm';
  const isChart = controller === 'helm' || dice.chance(0.2);
  const objects = objectsOf(dice.for('objects'), controller, isChart);
  const settings = controller === 'argocd' ? applicationSettings(dice, objects) : releaseSettings(dice);
  const first: State = { objects, settings, version: 1 };
  const next = (state: State): State => ({ ...structuredClone(state), version: state.version + 1 });

  const byHand = dice.for('drift');
  const drifts = Array.from({ length: byHand.pick([0, 0, 1, 1, 2]) }, () =>
    draw(DRIFTS, { dice: byHand, objects }),
  ).filter((one, index, all) => all.findIndex(({ object }) => object === one.object) === index);

  // A colleague's release, which is merged and not yet synced when the change is measured.
  const pending =
    controller === 'argocd' && drifts.length === 0 && dice.chance(0.25) ? next(first) : undefined;
  if (pending) dice.pick(pending.objects.filter(isLongRunning)).spec.template.spec.containers[0].image += '7';

  const head = next(pending ?? first);
  const story = [
    ...drifts.map((one) => `by hand, ${one.story}`),
    ...(pending ? ['a release is pending'] : []),
  ];
  if (dice.chance(0.05)) {
    head.settings = null;
    story.push('the declaration goes');
  } else if (controller === 'helm' && dice.chance(0.08)) {
    head.settings.releaseName = 'renamed';
    story.push('the release is renamed');
  } else {
    const context = { dice: dice.for('edits'), schemas, controller, objects: head.objects };
    const edit = draw(EDITS, context);
    story.push(edit.story);
    // A field that was drawn from the schema may have any shape, so no other edit follows it.
    if (edit.name !== 'any field' && head.objects.length > 0 && dice.chance(0.4))
      story.push(draw(EDITS, context, [edit.name]).story);
  }
  const cascades = dice.chance(0.8);
  return {
    seed,
    namespace: `seed-${seed}`,
    controller,
    isChart,
    cascades,
    first,
    drifts,
    pending,
    head,
    story,
  };
}

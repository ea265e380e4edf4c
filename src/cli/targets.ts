import { inColumns } from '../card/replay.ts';
import { inventoryOf, type RenderedTarget } from '../flows/setup/inventory.ts';
import { describeController, pathsOf } from '../model/target.ts';
import { redact } from '../redact/redact.ts';
import { count } from '../util/words.ts';
import { localBase, type LocalOptions } from './local.ts';
import { printLines } from './print.ts';

export interface TargetsOptions extends Pick<LocalOptions, 'repo' | 'base' | 'config'> {
  format: 'text' | 'json';
}

export async function targets(options: TargetsOptions): Promise<void> {
  const { layout } = await localBase(options);
  const inventory = await inventoryOf(layout);
  const notFollowed = inventory.notFollowed.map((reason) => redact(reason));
  if (options.format === 'json') {
    const listing = { targets: inventory.targets.map(entryOf), notFollowed };
    return void process.stdout.write(`${JSON.stringify(listing, null, 2)}\n`);
  }
  printLines([
    ...inColumns(inventory.targets.map(rowOf)),
    ...inventory.targets.flatMap(({ failures }) => failures),
    ...notFollowed,
  ]);
}

function entryOf({ target, objects, failures }: RenderedTarget): object {
  const { name, environment, context, destination, controller } = target;
  return {
    name,
    cluster: destination,
    environment,
    context,
    paths: pathsOf(target),
    appliedBy: controller && {
      kind: controller.kind,
      name: controller.name,
      automatic: controller.automatic,
    },
    objects: objects.length,
    failures: failures.map((failure) => redact(failure)),
  };
}

function rowOf({ target, objects }: RenderedTarget): string[] {
  return [
    target.name,
    target.environment ?? '',
    count(objects.length, 'object'),
    target.controller ? describeController(target.controller) : '',
    pathsOf(target).join(', '),
  ];
}

import type { RenderedTarget } from '../../src/flows/setup/inventory.ts';
import { ProvisoError } from '../../src/util/errors.ts';
import { numberAt, stringAt } from '../../src/util/json.ts';
import { groupKindOf, type KubeObject, pathName, refOf } from '../../src/kube/object.ts';
import { listed, nearest, quoted } from '../../src/util/words.ts';
import { projectPath } from '../../src/paths.ts';
import { type CommandOptions, tryCommand } from '../process/command.ts';
import type { DemoProposal } from '../proposals.ts';

/** A small change to a repository that the demo has never seen. */
export interface FirstChange {
  chosen: RenderedTarget;
  object: KubeObject;
  proposal: DemoProposal;
}

const TRIES_IN_A_TARGET = 2;
const TRIES_OF_A_KIND = 10;
const RATIONALE = 'A first proposal, to see its card.';

/** One more replica or, failing that, a label: the first that Proviso would not refuse from Git alone. */
export async function findFirstChange(
  all: RenderedTarget[],
  namespaces: string[],
  wanted: string | undefined,
  where: CommandOptions,
): Promise<FirstChange> {
  const targets = all.filter(({ target }) => wanted === undefined || target.name === wanted);
  if (targets.length === 0) {
    const known = nearest(
      wanted ?? '',
      all.map(({ target }) => target.name),
      10,
    ).map(quoted);
    throw new ProvisoError(
      'bad-usage',
      known.length > 0
        ? `there is no target ${quoted(wanted ?? '')}; try ${listed(known, 10, 'or')}`
        : 'this repository has no targets',
    );
  }
  const candidates = [scaling, labelling].flatMap((change) =>
    targets
      .flatMap((chosen) =>
        chosen.objects
          .filter((object) => namespaces.includes(refOf(object).namespace ?? ''))
          .flatMap((object) => change(chosen, object))
          .slice(0, TRIES_IN_A_TARGET),
      )
      .slice(0, TRIES_OF_A_KIND),
  );
  let obstacle =
    targets.flatMap(({ failures }) => failures)[0] ?? 'it has no object outside the protected namespaces';
  for (const candidate of candidates) {
    const args = [projectPath('bin/proviso'), 'propose', '-', '--preview', '--offline', '--format', 'json'];
    const { status, stdout } = await tryCommand(process.execPath, args, {
      ...where,
      stdin: JSON.stringify(candidate.proposal),
    });
    if (status === 0 || status === 2) return candidate;
    const answer = JSON.parse(stdout);
    obstacle =
      stringAt(answer, 'verdict', 'reasons', 0, 'message') ??
      stringAt(answer, 'error', 'message') ??
      obstacle;
  }
  throw new ProvisoError('bad-usage', `found nothing to propose; --target may help: ${obstacle}`);
}

function scaling(chosen: RenderedTarget, object: KubeObject): FirstChange[] {
  if (groupKindOf(object) !== 'apps/Deployment') return [];
  const replicas = (numberAt(object, 'spec', 'replicas') ?? 1) + 1;
  return [
    changeOf(chosen, object, `Scale ${pathName(refOf(object))} to ${replicas}`, {
      action: 'k8s.scale',
      replicas,
    }),
  ];
}

function labelling(chosen: RenderedTarget, object: KubeObject): FirstChange[] {
  if (object.kind === 'Secret') return [];
  const title = `Label ${object.kind} ${pathName(refOf(object))}`;
  return [
    changeOf(chosen, object, title, { action: 'k8s.set_metadata', labels: { 'example.com/seen': 'yes' } }),
  ];
}

function changeOf(
  chosen: RenderedTarget,
  object: KubeObject,
  title: string,
  action: DemoProposal['changes'][number],
): FirstChange {
  const { kind, namespace, name } = refOf(object);
  const changes = [{ ...action, target: chosen.target.name, kind, namespace: namespace ?? '', name }];
  return { chosen, object, proposal: { title, rationale: RATIONALE, changes } };
}

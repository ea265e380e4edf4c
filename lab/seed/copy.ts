import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { localBase } from '../../src/cli/local.ts';
import { configFile, unprotectedNamespaces } from '../../src/flows/setup/config.ts';
import { survey, type SurveyedTarget } from '../../src/flows/setup/survey.ts';
import { LOCAL_ACTION, workflowFile } from '../../src/flows/setup/workflow.ts';
import { writeMissing } from '../../src/flows/setup/write.ts';
import { Repository } from '../../src/git/repository.ts';
import { ProvisoError } from '../../src/model/errors.ts';
import { numberAt } from '../../src/model/json.ts';
import { groupKindOf, type KubeObject, refOf } from '../../src/model/object.ts';
import { listed, nearest, quoted } from '../../src/model/words.ts';
import type { LabCluster } from '../cluster.ts';
import { ALL_DEPLOYMENTS, type Deployment, isRolledOut } from '../kubernetes/deployments.ts';
import { runCommand } from '../process/command.ts';
import type { DemoProposal } from '../proposals.ts';
import { waitFor } from '../wait.ts';
import type { Seed } from './repository.ts';

/** A user's own repository, in place of the demo's. */
export interface CopyOptions {
  /** A local clone. It is only read. */
  source: string;
  target?: string | undefined;
}

export interface Copy extends Seed {
  targets: SurveyedTarget[];
  /** The one that the cluster is given, and the Deployment in it that the agent scales. */
  chosen: SurveyedTarget;
  deployment: KubeObject;
}

type Git = (args: string[], stdin?: string) => Promise<string>;

const COMMITTER = ['-c', 'user.name=Proviso demo', '-c', 'user.email=demo@example.com'];
const ROLLOUT_MILLISECONDS = 20_000;

/** Copies the clone's HEAD to `main` in `dir`, and sets it up as `proviso init` would. */
export async function copyRepository(
  dir: string,
  home: string,
  { source, target }: CopyOptions,
): Promise<Copy> {
  const original = new Repository(resolve(source));
  const { sha } = await original.commit('HEAD');
  const git: Git = async (args, stdin) =>
    (await runCommand('git', [...COMMITTER, ...args], { dir: home, cwd: dir, stdin })).trimEnd();
  await runCommand('git', ['clone', '--quiet', '--no-checkout', '--', await original.workTree(), dir], {
    dir: home,
  });
  await git(['remote', 'remove', 'origin']);
  await git(['symbolic-ref', 'HEAD', 'refs/heads/main']);
  await git(['reset', '--quiet', '--hard', await wholeCommit(git, sha)]);

  const { layout } = await localBase({ repo: dir, base: 'HEAD' });
  const found = await survey(layout);
  const namespaces = unprotectedNamespaces(found);
  const choice = choose(found.targets, namespaces, target);
  // Every target goes to the lab's one cluster. A stranger's Terraform is not run.
  const targets = [
    ...layout.config.targets.filter(({ name }) => name !== '*'),
    { name: '*', context: 'lab' },
  ];
  const config = configFile({ agent: 'sre-agent', isSolo: false, targets, workspaces: [], namespaces });
  const runsOn = ['ubuntu-latest'];
  const files = [
    config,
    workflowFile({ action: LOCAL_ACTION, runsOn, terraformRunsOn: runsOn, login: 'kubeconfig' }),
  ];
  rmSync(join(dir, '.github'), { recursive: true, force: true });
  writeMissing(dir, files);
  await git(['add', '--force', '--all', '.github']);
  await git(['commit', '--quiet', '--message', 'Set Proviso up']);
  return {
    dir,
    head: await git(['rev-parse', 'HEAD']),
    agentToken: config.token,
    targets: found.targets,
    ...choice,
  };
}

/** A shallow or partial clone cannot be pushed, so the files that it does have become one commit. */
async function wholeCommit(git: Git, sha: string): Promise<string> {
  const missing = new Set(
    (await git(['rev-list', '--objects', '--quiet', '--missing=print', sha])).match(/(?<=^\?)\w+/gm),
  );
  if (missing.size === 0 && (await git(['rev-parse', '--is-shallow-repository'])) === 'false') return sha;
  const entries = (await git(['ls-tree', '-r', '-z', sha])).split('\0').slice(0, -1);
  const present = entries.filter((entry) => !missing.has(entry.split(/\s/)[2] ?? ''));
  await git(['update-index', '-z', '--index-info'], present.map((entry) => `${entry}\0`).join(''));
  return git(['commit-tree', '-m', 'Copy the repository', await git(['write-tree'])]);
}

function choose(
  targets: SurveyedTarget[],
  namespaces: string[],
  wanted: string | undefined,
): Pick<Copy, 'chosen' | 'deployment'> {
  const isScaledByHand = (object: KubeObject, { objects }: SurveyedTarget): boolean =>
    !objects.some(
      ({ kind, spec }) =>
        /^(?:HorizontalPodAutoscaler|ScaledObject)$/.test(kind) &&
        JSON.stringify(spec).includes(`"${refOf(object).name}"`),
    );
  const choices = targets.flatMap((chosen) =>
    chosen.objects
      .filter(
        (object) =>
          groupKindOf(object) === 'apps/Deployment' &&
          namespaces.includes(refOf(object).namespace ?? '') &&
          isScaledByHand(object, chosen),
      )
      .map((deployment) => ({ chosen, deployment })),
  );
  // A target within one namespace is an application, and not the cluster's plumbing.
  const choice = choices
    .filter(({ chosen }) => wanted === undefined || chosen.target.name === wanted)
    .toSorted((a, b) => a.chosen.namespaces.length - b.chosen.namespaces.length)[0];
  if (choice) return choice;
  const fit = nearest(
    wanted ?? '',
    choices.map(({ chosen }) => chosen.target.name),
    10,
  ).map(quoted);
  const [failure] = targets.flatMap(({ failures }) => failures);
  const lack = 'a Deployment to scale, outside the protected namespaces and with no autoscaler';
  throw new ProvisoError(
    'bad-usage',
    fit.length > 0
      ? `${quoted(wanted ?? '')} is not a target with ${lack}; try ${listed(fit, 10, 'or')}`
      : `none of this repository's ${targets.length} targets renders ${lack}${failure ? `. ${failure}` : ''}`,
  );
}

/** Applies the chosen target, without what is for the whole cluster: a webhook with no pods behind it would stop the lab. */
export async function loadCluster(cluster: LabCluster, { chosen, deployment }: Copy): Promise<void> {
  const apply = (items: object[]): Promise<string> =>
    cluster.kubectl(['apply', '--filename=-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  await apply(chosen.namespaces.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })));
  // kubectl carries on past kinds that the lab does not serve. Only the Deployment is a must.
  await apply(chosen.objects.filter((object) => refOf(object).namespace !== null)).catch(() =>
    apply([deployment]),
  );
  const isReady = async (): Promise<boolean> =>
    (await cluster.api.get<{ items: Deployment[] }>(ALL_DEPLOYMENTS)).items.every(isRolledOut);
  // Pods that need what the lab lacks never start, and the card says so.
  const giveUpAt = Date.now() + ROLLOUT_MILLISECONDS;
  await waitFor('the Deployments to roll out', async () => Date.now() > giveUpAt || isReady());
}

export function firstProposal({ chosen, deployment }: Copy): DemoProposal {
  const { namespace, name } = refOf(deployment);
  const replicas = (numberAt(deployment, 'spec', 'replicas') ?? 1) + 1;
  return {
    title: `Scale ${namespace}/${name} to ${replicas}`,
    rationale: 'A first proposal, to see its card.',
    changes: [
      {
        action: 'k8s.scale',
        target: chosen.target.name,
        kind: 'Deployment',
        namespace: namespace ?? '',
        name,
        replicas,
      },
    ],
  };
}

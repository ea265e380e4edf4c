import { resolve } from 'node:path';
import { proposedClusters, proposedIgnores } from '../../flows/proposed-config.ts';
import {
  configFile,
  runsSingletons,
  targetEntries,
  unprotectedNamespaces,
} from '../../flows/setup/config.ts';
import { groupsBeyondRoles, RBAC_FOLDER, rbacFiles } from '../../flows/setup/rbac.ts';
import { rulesetFiles } from '../../flows/setup/rulesets.ts';
import { type Inventory, inventoryOf } from '../../flows/setup/inventory.ts';
import type { SetupFile } from '../../flows/setup/templates.ts';
import { HOSTED_RUNNER, workflowFile } from '../../flows/setup/workflow.ts';
import { findWorkspaces, type FoundWorkspace } from '../../flows/setup/workspaces.ts';
import { differs, writeMissing } from '../../flows/setup/write.ts';
import { Repository } from '../../git/repository.ts';
import { CONFIG_PATH, WORKFLOW_PATH } from '../../model/config.ts';
import { ProvisoError } from '../../util/errors.ts';
import { count, listed } from '../../util/words.ts';
import { type AnswerFlags, type Answers, gatherAnswers } from './init-answers.ts';
import { localBase } from '../local.ts';
import { printLines } from '../print.ts';
import { describeTargets } from '../targets.ts';

export interface InitOptions extends AnswerFlags {
  repo: string;
  allNamespaces?: boolean;
}

export async function init(options: InitOptions): Promise<void> {
  if (!(await new Repository(resolve(options.repo)).findCommit('HEAD')))
    throw new ProvisoError(
      'bad-usage',
      'init reads the last commit, and there is none: commit your manifests first',
    );
  const { repository, layout } = await localBase({ repo: options.repo, base: 'HEAD' });
  const [found, workspaces] = await Promise.all([inventoryOf(layout), findWorkspaces(layout.snapshot)]);
  printLines([...describeTargets(found), '', ...describeWorkspaces(workspaces), '']);

  const hasTerraform = workspaces.some(({ doubt }) => !doubt);
  const answers = await gatherAnswers(options, hasTerraform);
  const targets = targetEntries(found.targets.map(({ target }) => target));
  const clusters = proposedClusters(await layout.discovery());
  const ignore = await proposedIgnores(
    layout,
    workspaces.map(({ entry }) => entry.path),
  );
  const config = configFile({
    ...answers,
    clusters,
    targets,
    ignore,
    workspaces,
    namespaces: unprotectedNamespaces(found),
    runsSingletons: runsSingletons(found),
  });
  const files = [
    workflowFile({ ...answers, isOnGitHubCom: await isOnGitHubCom(repository) }),
    ...rbacFiles({ namespaces: options.allNamespaces ? 'all' : found.namespaces, ciUser: answers.ciUser }),
    ...rulesetFiles(),
    // Last, so that no failure leaves the hash of a token that was never shown.
    config,
  ];
  const root = await repository.workTree();
  const written = writeMissing(root, files);
  const describeFile = (file: SetupFile): string => {
    if (written.includes(file.path)) return `Wrote ${file.path}`;
    return file !== config && differs(root, file)
      ? `Kept  ${file.path}, which is not what this run would write; delete it to have it written again`
      : `Kept  ${file.path}, which was there`;
  };
  printLines([...files.map(describeFile), '']);
  process.stdout.write(
    written.includes(CONFIG_PATH)
      ? `The token of the agent "${answers.agent}" is shown only this once:\n\n  ${config.token}\n\n`
      : 'No agent token was made, since the configuration was kept.\n\n',
  );
  const contexts = [...new Set([...clusters, ...targets].flatMap(({ context }) => context ?? []))];
  printLines(nextSteps(answers, found, contexts, hasTerraform));
}

/** Any other remote may be an Enterprise Server, which refuses a workflow with a key that it does not know. */
async function isOnGitHubCom(repository: Repository): Promise<boolean> {
  const urls = await repository.remoteUrls();
  return urls.length > 0 && urls.every((url) => /(?:^|[/@])github\.com[/:]/i.test(url));
}

function describeWorkspaces(workspaces: FoundWorkspace[]): string[] {
  return [
    `Found ${count(workspaces.length, 'Terraform workspace')}`,
    ...workspaces.map(
      ({ entry, doubt }) =>
        `  ${entry.name}${entry.varFiles ? `, with ${listed(entry.varFiles)}` : ''}${doubt ? ` (left out: ${doubt})` : ''}`,
    ),
  ];
}

function nextSteps(
  { action, login, runsOn, terraformRunsOn }: Answers,
  { targets, notFollowed }: Inventory,
  contexts: string[],
  hasTerraform: boolean,
): string[] {
  const groups = groupsBeyondRoles(targets.flatMap(({ objects }) => objects));
  const logIn = {
    kubeconfig: `In the environment proviso-check, set the secret PROVISO_KUBECONFIG to what ${RBAC_FOLDER}/print-ci-login prints.`,
    'in-cluster':
      "Run the runner's pods in the namespace proviso, as the ServiceAccount proviso-ci, with automountServiceAccountToken: true. Let their runner group serve only this workflow, on the default branch.",
    command: `Add any step that your login command needs to ${WORKFLOW_PATH}.`,
  };
  const forClusters = [
    `As a cluster administrator, run ${RBAC_FOLDER}/install.`,
    groups.length > 0 &&
      `Until you add ${listed(groups, 8)} as ${RBAC_FOLDER}/2-roles.yaml describes, a change to those kinds asks for approval.`,
    logIn[login],
    contexts.length > 0 &&
      `Do that for each cluster. CI's kubeconfig needs the contexts ${listed(contexts, 20)}; or rename them in ${CONFIG_PATH}.`,
  ];
  const steps = [
    targets.length === 0 &&
      !hasTerraform &&
      `Nothing was found to measure. Commit your manifests, or list them under \`targets\` in ${CONFIG_PATH}. Then give the agent its \`namespaces\` there, delete ${RBAC_FOLDER}, and run this again.`,
    notFollowed.length > 0 &&
      `Git does not show all that is deployed; see "There may be more" above. List any clusters that it lacks under \`clusters\` in ${CONFIG_PATH}.`,
    `See what Proviso would have said about your last commits, and tune the policy: proviso replay --config ${CONFIG_PATH}`,
    `Under the repository's Settings, Environments, make ${hasTerraform ? 'proviso-check and proviso-plan, each' : 'proviso-check,'} with the default branch as its only selected branch.`,
    ...(targets.length > 0 ? forClusters : []),
    [...runsOn, ...terraformRunsOn].some((label) => label !== HOSTED_RUNNER) &&
      'See that your runners have Bash, Git, npm and Node 20 or later, and can download from conda-forge and the npm registry.',
    action.startsWith('./') && `Copy Proviso's source to ${action}, where the workflow looks for it.`,
    hasTerraform && `Add Terraform and its cloud login to the job "plan" in ${WORKFLOW_PATH}.`,
    "With PROVISO_PUBLIC_URL set to the app's URL, run `proviso serve`, which registers the GitHub App. Set the repository variable PROVISO_SERVER to the same URL.",
    'Commit these files to the default branch. Pull requests then get cards, and nothing is enforced.',
    'Later, once the cards look right: `proviso ruleset` enforces them, and `proviso doctor` tests it all.',
  ];
  return ['Next', ...steps.filter(Boolean).map((step, index) => `  ${index + 1}. ${step}`)];
}

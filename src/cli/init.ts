import { configFile, targetEntries, unprotectedNamespaces } from '../flows/setup/config.ts';
import { groupsBeyondRoles, RBAC_FOLDER, rbacFiles } from '../flows/setup/rbac.ts';
import { rulesetFiles } from '../flows/setup/rulesets.ts';
import { type Survey, survey } from '../flows/setup/survey.ts';
import { workflowFile } from '../flows/setup/workflow.ts';
import { findWorkspaces, type FoundWorkspace } from '../flows/setup/workspaces.ts';
import { writeMissing } from '../flows/setup/write.ts';
import { CONFIG_PATH, WORKFLOW_PATH } from '../model/config.ts';
import { describeController } from '../model/target.ts';
import { count, listed } from '../model/words.ts';
import { type AnswerFlags, type Answers, gatherAnswers } from './init-answers.ts';
import { localBase } from './local.ts';
import { printLines } from './print.ts';

export interface InitOptions extends AnswerFlags {
  repo: string;
  allNamespaces?: boolean;
}

export async function init(options: InitOptions): Promise<void> {
  const { repository, layout } = await localBase({ repo: options.repo, base: 'HEAD' });
  const [found, workspaces] = await Promise.all([survey(layout), findWorkspaces(layout.snapshot)]);
  printLines([...describeTargets(found), '', ...describeWorkspaces(workspaces), '']);

  const hasTerraform = workspaces.some(({ doubt }) => !doubt);
  const answers = await gatherAnswers(options, hasTerraform);
  const targets = targetEntries(found.targets.map(({ target }) => target));
  const config = configFile({ ...answers, targets, workspaces, namespaces: unprotectedNamespaces(found) });
  const files = [
    workflowFile(answers),
    ...rbacFiles({ namespaces: options.allNamespaces ? 'all' : found.namespaces, ciUser: answers.ciUser }),
    ...rulesetFiles(),
    // Last, so that no failure leaves the hash of a token that was never shown.
    config,
  ];
  const written = writeMissing(await repository.workTree(), files);
  printLines([
    ...files.map(({ path }) => (written.includes(path) ? `Wrote ${path}` : `Kept  ${path}, which was there`)),
    '',
  ]);
  process.stdout.write(
    written.includes(CONFIG_PATH)
      ? `The token of the agent "${answers.agent}" is shown only this once:\n\n  ${config.token}\n\n`
      : 'No agent token was made, since the configuration was kept.\n\n',
  );
  const contexts = [...new Set(targets.flatMap(({ context }) => context ?? []))];
  printLines(nextSteps(answers, found, contexts, hasTerraform));
}

function describeTargets({ targets, notFollowed }: Survey): string[] {
  const width = Math.max(0, ...targets.map(({ target }) => target.name.length));
  return [
    `Found ${count(targets.length, 'target')} in the last commit`,
    ...targets.flatMap(({ target: { name, controller }, objects, namespaces, failures }) => [
      `  ${name.padEnd(width)}  ${count(objects.length, 'object')}${namespaces.length > 0 ? ` in ${listed(namespaces)}` : ''}${controller ? `, by ${describeController(controller)}` : ''}`,
      ...failures.map((failure) => `    does not render: ${failure}`),
    ]),
    ...notFollowed.map((reason) => `  There may be more: ${reason}`),
  ];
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
  { action, login }: Answers,
  { targets }: Survey,
  contexts: string[],
  hasTerraform: boolean,
): string[] {
  const groups = groupsBeyondRoles(targets.flatMap(({ objects }) => objects));
  const logIn = {
    kubeconfig: `Set the repository secret PROVISO_KUBECONFIG to what ${RBAC_FOLDER}/kubeconfig prints.`,
    'in-cluster':
      "Run the runner's pods in the namespace proviso, as the ServiceAccount proviso-ci, with automountServiceAccountToken: true.",
    command: `Add any step that your login command needs to ${WORKFLOW_PATH}.`,
  };
  const steps = [
    `As a cluster administrator, run ${RBAC_FOLDER}/install.`,
    groups.length > 0 &&
      `Until you add ${listed(groups, 8)} as ${RBAC_FOLDER}/2-roles.yaml describes, a change to those kinds asks for approval.`,
    logIn[login],
    contexts.length > 0 &&
      `Do that for each cluster. CI's kubeconfig needs the contexts ${listed(contexts, 20)}; or rename them in ${CONFIG_PATH}.`,
    action.startsWith('./') && `Copy Proviso's source to ${action}, where the workflow looks for it.`,
    hasTerraform && `Add Terraform and its cloud login to the job "plan" in ${WORKFLOW_PATH}.`,
    "Run `proviso serve`, which registers the GitHub App, and set the repository variable PROVISO_SERVER to the app's URL.",
    'Commit these files to the default branch. Pull requests then get cards, and nothing is enforced.',
    'Later, once the cards look right: `proviso ruleset` enforces them, and `proviso doctor` tests it all.',
  ];
  return ['Next', ...steps.filter(Boolean).map((step, index) => `  ${index + 1}. ${step}`)];
}

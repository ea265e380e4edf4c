import { isMap, isScalar, Scalar, visit, type YAMLMap } from 'yaml';
import { WORKFLOW_PATH } from '../../model/config.ts';
import { SETUP_FOLDER, type SetupFile, templateDocument, textOf } from './templates.ts';

/** A copy of Proviso in the repository itself: the one source that is certainly its owner's. */
export const LOCAL_ACTION = `./${SETUP_FOLDER}/action`;
export const HOSTED_RUNNER = 'ubuntu-latest';
export const LOGINS = ['kubeconfig', 'in-cluster', 'command'] as const;

export interface WorkflowChoices {
  action: string;
  runsOn: string[];
  /** Apart, so that a plan, which runs code, need not share a runner that can reach the cluster. */
  terraformRunsOn: string[];
  login: (typeof LOGINS)[number];
  loginCommand?: string | undefined;
  /** Only github.com lets a job use an environment without making a deployment. */
  isOnGitHubCom?: boolean;
}

const LOGIN_STEP = 'Log in to the cluster';

export function workflowFile(choices: WorkflowChoices): SetupFile {
  const { action, runsOn, terraformRunsOn, login } = choices;
  const document = templateDocument('workflow/proviso.yml');
  const jobs = { check: runsOn, act: runsOn, plan: terraformRunsOn, apply: terraformRunsOn };
  for (const [job, labels] of Object.entries(jobs)) {
    document.setIn(
      ['jobs', job, 'runs-on'],
      document.createNode(labels.length > 1 ? labels : labels[0], { flow: true }),
    );
  }
  for (const job of choices.isOnGitHubCom ? ['check', 'plan'] : []) {
    const path = ['jobs', job, 'environment'];
    document.setIn(
      path,
      document.createNode({ name: document.getIn(path), deployment: false }, { flow: true }),
    );
  }
  visit(document, {
    Map(_key, step) {
      if (step.get('uses') === LOCAL_ACTION) step.set('uses', action);
      if (step.get('name') === LOGIN_STEP && login !== 'kubeconfig') step.items = loginStep(choices).items;
    },
  });
  return { path: WORKFLOW_PATH, text: textOf(document) };
}

function loginStep({ login, loginCommand }: WorkflowChoices): YAMLMap {
  const step = templateDocument('workflow/logins.yml').get(login);
  const script = isMap(step) && step.get('run', true);
  if (!isMap(step) || !isScalar<string>(script)) throw new Error(`no template for the login ${login}`);
  if (loginCommand)
    Object.assign(script, { value: `${script.value}${loginCommand}\n`, type: Scalar.BLOCK_LITERAL });
  return step;
}

import { createInterface } from 'node:readline';
import * as z from 'zod';
import { HOSTED_RUNNER, LOCAL_ACTION, LOGINS, type WorkflowChoices } from '../../flows/setup/workflow.ts';
import { agentSchema } from '../../model/agent.ts';
import { ProvisoError } from '../../util/errors.ts';
import { listed } from '../../util/words.ts';

export interface AnswerFlags {
  action?: string;
  runsOn?: string;
  terraformRunsOn?: string;
  login?: string;
  loginCommand?: string;
  ciUser?: string;
  solo?: boolean;
  agent?: string;
  yes?: boolean;
}

export interface Answers extends WorkflowChoices {
  ciUser: string | undefined;
  isSolo: boolean;
  agent: string;
}

interface Question<T> {
  flag: string;
  text: string;
  schema: z.ZodType<T, string>;
  fallback?: string;
}

/** Gives undefined where nobody is there to ask. */
type Prompt = (text: string) => Promise<string | undefined>;

const labels = z
  .string()
  .regex(/^[\w.:=/-]+(?: *, *[\w.:=/-]+)*$/, 'must be runner labels, separated by commas')
  .transform((text) => text.split(/ *, */));

const RUNS_ON = {
  flag: 'runs-on',
  text: 'Labels of a runner that can reach the cluster',
  schema: labels,
  fallback: HOSTED_RUNNER,
};
const TERRAFORM_RUNS_ON = { ...RUNS_ON, flag: 'terraform-runs-on', text: 'Labels of a runner for Terraform' };
const LOGIN = {
  flag: 'login',
  text: `How does CI log in to the cluster?
  kubeconfig  with a ServiceAccount's kubeconfig, kept in an environment's secret
  in-cluster  the runner is a pod of that ServiceAccount
  command     by a command of yours, such as your cloud's or your access proxy's
Login`,
  schema: z.enum(LOGINS, `must be ${listed(LOGINS, 5, 'or')}`),
  fallback: 'kubeconfig',
};
const LOGIN_COMMAND = {
  flag: 'login-command',
  text: 'The command, which must write the file $KUBECONFIG',
  schema: z.string().transform((text) => text.replaceAll('\r\n', '\n')),
};
const CI_USER = {
  flag: 'ci-user',
  text: 'The name that the cluster then knows CI by, as `kubectl auth whoami` shows it',
  schema: z.string().regex(/^[\w:@./#+=,-]+$/, 'must be a Kubernetes user name, without spaces or quotes'),
};
const SOLO = {
  flag: 'solo',
  text: 'Does one person run this repository?',
  schema: z.stringbool({ error: 'must be yes or no' }),
  fallback: 'no',
};
const ACTION = {
  flag: 'action',
  text: 'Your copy of Proviso, as OWNER/NAME@COMMIT or as a folder of this repository',
  schema: z
    .string()
    .regex(
      /^(?:\.(?:\/(?!\.\.(?:\/|$))[\w.-]+)+|\w[\w-]*(?:\/[\w.-]+)+@[\w./-]+)$/,
      'must be OWNER/NAME@REF, or ./FOLDER',
    ),
  fallback: LOCAL_ACTION,
};
const AGENT = {
  flag: 'agent',
  text: 'A name for your first agent',
  schema: agentSchema.shape.name,
  fallback: 'agent',
};

/** From the flags, then from whoever is at the terminal, and otherwise the defaults. */
export async function gatherAnswers(flags: AnswerFlags, hasTerraform: boolean): Promise<Answers> {
  if (flags.yes || !process.stdin.isTTY) return answersFrom(flags, hasTerraform, async () => undefined);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const lines = terminal[Symbol.asyncIterator]();
  try {
    return await answersFrom(flags, hasTerraform, async (text) => {
      terminal.setPrompt(text);
      terminal.prompt();
      const line = await lines.next();
      if (line.done) throw new ProvisoError('bad-usage', 'stopped; nothing was written');
      return line.value;
    });
  } finally {
    terminal.close();
  }
}

async function answersFrom(flags: AnswerFlags, hasTerraform: boolean, prompt: Prompt): Promise<Answers> {
  async function ask<T>(
    { flag, text, schema, fallback }: Question<T>,
    given: string | undefined,
  ): Promise<T> {
    for (let request = text; ;) {
      const typed =
        given === undefined ? await prompt(`${request}${fallback ? ` [${fallback}]` : ''}: `) : undefined;
      const answer = (given ?? typed)?.trim() || fallback;
      const result = schema.safeParse(answer);
      if (result.success) return result.data;
      const complaint = answer === undefined ? 'is required' : result.error.issues[0]?.message;
      if (typed === undefined) throw new ProvisoError('bad-usage', `--${flag} ${complaint}`);
      request = `That ${complaint}`;
    }
  }
  const runsOn = await ask(RUNS_ON, flags.runsOn);
  const hasCommandFlag = (flags.loginCommand ?? flags.ciUser) !== undefined;
  const login = await ask(LOGIN, flags.login ?? (hasCommandFlag ? 'command' : undefined));
  const isCommand = login === 'command';
  if (hasCommandFlag && !isCommand)
    throw new ProvisoError('bad-usage', '--login-command and --ci-user go with --login command');
  if (login === 'in-cluster' && runsOn.join() === RUNS_ON.fallback)
    throw new ProvisoError(
      'bad-usage',
      '--login in-cluster needs --runs-on, with the labels of a runner in the cluster',
    );
  return {
    runsOn,
    login,
    loginCommand: isCommand ? await ask(LOGIN_COMMAND, flags.loginCommand) : undefined,
    ciUser: isCommand ? await ask(CI_USER, flags.ciUser) : undefined,
    terraformRunsOn: await ask(TERRAFORM_RUNS_ON, flags.terraformRunsOn ?? (hasTerraform ? undefined : '')),
    isSolo: await ask(SOLO, flags.solo?.toString()),
    action: await ask(ACTION, flags.action),
    agent: await ask(AGENT, flags.agent),
  };
}

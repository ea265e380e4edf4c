import { cardAsText } from '../src/card/text.ts';
import { finalAnswer, propose, type Answer } from './agent.ts';
import { exitQuietlyOnSignal, wasInterrupted } from './process/lifetime.ts';
import { assemble } from './process/parts.ts';
import { PROPOSALS } from './proposals.ts';
import { WHAT_IS_REAL } from './status-panel.ts';
import { startWorld, type World } from './world.ts';

/** Runs the local world until a signal, which cleans up and ends the process. Returns only by throwing. */
export async function runDemo({ json }: { json: boolean }): Promise<void> {
  exitQuietlyOnSignal();
  try {
    await assemble(async (own) => {
      if (!json) print('Starting Kubernetes, Argo CD, a stand-in for GitHub, and Proviso...');
      const world = own(await startWorld());
      if (json) print(JSON.stringify(connectionDetails(world)));
      else await giveTour(world);
    });
  } catch (error) {
    // Ctrl-C breaks whatever was under way, and that is no news.
    if (!wasInterrupted()) throw error;
  }
  await new Promise(() => {});
}

function connectionDetails({ app, agentToken, cluster, github }: World): object {
  return {
    app: app.url,
    agentToken,
    kubeconfig: cluster.kubeconfigs.admin,
    github: { api: github.api, web: github.web, repository: github.repository, clone: github.cloneUrl },
    users: github.userTokens,
  };
}

async function giveTour(world: World): Promise<void> {
  const proposals = Object.values(PROPOSALS);
  print(`${WHAT_IS_REAL}\nThe agent sre-agent now sends ${proposals.length} proposals to ${world.app.url}.`);
  const opened: string[] = [];
  for (const [index, proposal] of proposals.entries()) {
    print(`\n[${index + 1}/${proposals.length}] ${proposal.title}`);
    const answer = await finalAnswer(world, await propose(world, proposal));
    print(describe(answer).replaceAll(/^(?=.)/gm, '    '));
    if (answer.pullRequest) opened.push(answer.pullRequest.url);
  }
  print(`
The pull requests are at ${world.github.web}

  1. Open ${opened[0] ?? 'one'} and read its card and its diff.
  2. Merge it, and watch Argo CD apply it in the panel "Live cluster".
  3. Try to merge the refused one: its check stops you.
  4. Approve the last one, merge it, and watch Terraform apply it.

${WHAT_IS_REAL} Ctrl-C stops it all.`);
}

function describe({ status, report, detail, pullRequest }: Answer): string {
  const outcome = report ? cardAsText(report).trim() : `HTTP ${status}: ${detail}`;
  return `${outcome}\n${pullRequest ? `Pull request: ${pullRequest.url}` : 'No pull request was opened.'}`;
}

function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

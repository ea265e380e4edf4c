import { checkTitle, conclusionOf } from '../../card/check.ts';
import { cardAsMarkdown } from '../../card/markdown.ts';
import { publishCard } from '../../github/card-comment.ts';
import { digestOf, findCheckRun, writeCheckRun } from '../../github/check-run.ts';
import type { Repo } from '../../github/github.ts';
import type { RemotePull } from '../../github/pulls.ts';
import { claimsOf } from '../../intent/intent.ts';
import type { Check } from '../../model/check.ts';
import { describeTime } from '../../model/words.ts';
import type { Published, PullRequest } from '../../store/pull-requests.ts';
import type { App } from './app.ts';
import type { Assessment } from './assess.ts';

/** Writes the card and the check, each only if it changed. */
export async function publish(
  app: App,
  repo: Repo,
  pull: PullRequest,
  remote: RemotePull,
  assessment: Assessment,
): Promise<void> {
  const { report, job, validUntil } = assessment;
  const validity = validUntil && `valid until ${describeTime(validUntil.toISOString())}`;
  // Linked only once it has ended, since a link for its own sake would cost two more writes.
  const runUrl = job?.result ? job.runUrl : null;
  const footer = [
    `Commit \`${report.head.slice(0, 7)}\``,
    `code \`${report.code}\``,
    validity,
    runUrl && `[CI run](${runUrl})`,
  ]
    .filter(Boolean)
    .join(' · ');
  const markdown = cardAsMarkdown(report, { claims: claimsOf(pull.intent, pull.agent), footer });
  const check: Check = {
    conclusion: conclusionOf(report),
    title: checkTitle(report, validity),
    summary: markdown,
    detailsUrl: runUrl ?? remote.url,
  };

  let { published } = pull;
  const remember = (part: Published): Promise<void> =>
    app.store.pullRequests.setPublished(pull.id, (published = { ...published, ...part }));
  const writeCard = async (): Promise<void> => {
    const cardId = await publishCard(repo, remote.number, published.cardId, markdown);
    if (cardId !== published.cardId) await remember({ cardId });
  };
  const writeCheck = async (): Promise<void> => {
    const existing =
      published.check?.head === remote.head ? published.check : await findCheckRun(repo, remote.head);
    if (existing?.digest === digestOf(check)) return;
    await remember({ check: undefined });
    await remember({ check: await writeCheckRun(repo, { id: pull.id, head: remote.head }, existing, check) });
  };
  // A pass never shows before the card that warrants it, and is withdrawn before anything else is written.
  for (const write of check.conclusion === 'success' ? [writeCard, writeCheck] : [writeCheck, writeCard])
    await write();
}

import type { ReviewDecision, CardRevision } from '../../model/review.ts';
import type { ReviewerRights } from '../../risk/review.ts';
import type { ReconcileContext } from '../reconcile-context.ts';

/** What the card has shown for the present head, in order. */
export function cardRevisionsOf({ pull, remote }: ReconcileContext): CardRevision[] {
  return pull.memory.seen?.head === remote.head ? pull.memory.seen.sightings : [];
}

/** All that people have said, by command or by review, with how each of them stands now. */
export async function reviewDecisionsOf(
  context: ReconcileContext,
): Promise<{ consents: (ReviewDecision & ReviewerRights)[]; lastReview: number }> {
  const { head } = context.remote;
  const standingOf = async (login: string): Promise<ReviewerRights> => ({
    ...(await context.rightsOf(login)),
    isParty: await context.isParty(login),
  });
  const byReview = await Promise.all(
    (await context.reviews()).approving.map(async ({ id, login, commit }) => {
      // GitHub can move a review to a new head, so it is bound to the card that was there when it was given.
      const footprint =
        cardRevisionsOf(context).findLast(({ afterReview }) => afterReview < id)?.footprint ?? null;
      return {
        kind: 'approve',
        id,
        login,
        head: commit ?? '',
        footprint,
        reason: null,
        ...(await standingOf(login)),
      } as const;
    }),
  );
  const counted = byReview.filter(({ isApprover }) => isApprover);
  for (const { id, login, footprint } of counted.filter((one) => one.head === head)) {
    await context.audit(`review ${id}`, 'approval', login, {
      summary: `by review, of code ${footprint?.code ?? 'none'}`,
      head,
      footprint,
    });
  }
  const byCommand = await Promise.all(
    context.pull.memory.consents.map(async (decision) => ({
      ...decision,
      ...(await standingOf(decision.login)),
    })),
  );
  // Anyone may leave a review, and a stranger's is not worth a line on the card.
  return {
    consents: [...counted, ...byCommand],
    lastReview: counted.reduce((last, { id }) => Math.max(last, id), 0),
  };
}

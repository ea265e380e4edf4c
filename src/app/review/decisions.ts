import type { Consent, Sighting } from '../../model/review.ts';
import type { Standing } from '../../risk/review.ts';
import type { Visit } from '../reconcile-context.ts';

/** What the card has shown for the present head, in order. */
export function sightingsOf({ pull, remote }: Visit): Sighting[] {
  return pull.memory.seen?.head === remote.head ? pull.memory.seen.sightings : [];
}

/** All that people have said, by command or by review, with how each of them stands now. */
export async function consentsOf(
  visit: Visit,
): Promise<{ consents: (Consent & Standing)[]; lastReview: number }> {
  const { head } = visit.remote;
  const standingOf = async (login: string): Promise<Standing> => ({
    ...(await visit.rightsOf(login)),
    isParty: await visit.isParty(login),
  });
  const byReview = await Promise.all(
    (await visit.reviews()).approving.map(async ({ id, login, commit }) => {
      // GitHub can move a review to a new head, so it is bound to the card that was there when it was given.
      const footprint = sightingsOf(visit).findLast(({ afterReview }) => afterReview < id)?.footprint ?? null;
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
    await visit.audit(`review ${id}`, 'approval', login, {
      summary: `by review, of code ${footprint?.code ?? 'none'}`,
      head,
      footprint,
    });
  }
  const byCommand = await Promise.all(
    visit.pull.memory.consents.map(async (consent) => ({ ...consent, ...(await standingOf(consent.login)) })),
  );
  // Anyone may leave a review, and a stranger's is not worth a line on the card.
  return {
    consents: [...counted, ...byCommand],
    lastReview: counted.reduce((last, { id }) => Math.max(last, id), 0),
  };
}

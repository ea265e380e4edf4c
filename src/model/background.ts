import * as z from 'zod';

const place = z.object({ target: z.string(), namespace: z.string().nullable(), name: z.string() });

/** Where the images of a promotion come from, and how they do there. */
const promotionSchema = z.object({
  to: place,
  from: place,
  images: z.array(z.string()),
  /** When Git gave the source these images. Null where its history does not show that. */
  inGitSince: z.iso.datetime().nullable(),
  /** The source's pods that have these images. Null where its cluster was not read. */
  live: z.object({ ready: z.int(), pods: z.int(), since: z.iso.datetime().nullable() }).nullable(),
  at: z.iso.datetime(),
});
export type Promotion = z.infer<typeof promotionSchema>;

/** A person has rejected a pull request or a ticket. The reason is null where they only closed it. */
export const rejectionSchema = z.object({
  number: z.int(),
  login: z.string(),
  reason: z.string().nullable(),
});
export type Rejection = z.infer<typeof rejectionSchema>;

/** What was known of an intent when it was proposed, and that its commit does not show. Policy never reads it. */
export const backgroundSchema = z.object({
  promotions: z.array(promotionSchema).optional(),
  /** The latest rejection of the same change. */
  repeats: rejectionSchema.optional(),
});
export type Background = z.infer<typeof backgroundSchema>;

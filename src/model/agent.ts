import * as z from 'zod';
import { names, section } from './config-parts.ts';
import { levelSchema } from './verdict.ts';

const tokenHash = z
  .string()
  .regex(/^[\da-f]{64}$/i, "must be the token's SHA-256 as 64 hex digits, never the token itself")
  .toLowerCase()
  .optional();
const lastDay = z.iso.date('must be a date such as 2027-06-30').optional();
const rate = z.int().min(0).max(10_000);

const oidcSchema = z.strictObject({
  issuer: z.url({ protocol: /^https$/, error: 'must be an https URL' }),
  subject: z.string().min(1),
  jwks: z.looseObject({ keys: z.array(z.looseObject({ kty: z.string() })) }).optional(),
});

export const agentSchema = z.strictObject({
  name: z.string().regex(/^\w[\w.-]{0,62}$/, 'must be letters, digits, dots, dashes and underscores'),
  tokenSha256: tokenHash,
  tokenExpires: lastDay,
  nextTokenSha256: tokenHash,
  nextTokenExpires: lastDay,
  oidc: oidcSchema.optional(),
  githubLogins: names,
  targets: names,
  namespaces: names,
  workspaces: names,
  cloudActions: names,
  logs: z.boolean().default(false),
  readValues: z.boolean().default(false),
  maxLevel: levelSchema.default('L2'),
  proposalsPerHour: z.int().min(0).default(10),
  plansPerHour: rate.default(20),
  perHour: section(
    z.strictObject({
      L0: rate.default(3600),
      L1: rate.optional(),
      L2: rate.optional(),
      L3: rate.optional(),
      L4: rate.optional(),
    }),
    {},
  ),
});

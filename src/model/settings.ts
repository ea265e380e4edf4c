import * as z from 'zod';
import { type CloudSettings, regionSchema } from './cloud.ts';
import { durationSeconds } from './config-parts.ts';
import { validate } from './validate.ts';
import type { WriteLimits } from './write-budget.ts';

const url = z
  .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
  .transform((text) => text.replace(/\/+$/, ''));

const limitFrom = (least: number): z.ZodType<number, string> =>
  z
    .string()
    .regex(/^\d{1,7}$/, 'must be a whole number')
    .transform(Number)
    .refine((limit) => limit === 0 || limit >= least, `must be at least ${least}, or 0 for no limit`);

export const environmentSchema = z.object({
  APP_ID: z.string().regex(/^\d+$/, "must be the GitHub App's numeric id"),
  PRIVATE_KEY: z.string().optional(),
  PRIVATE_KEY_PATH: z.string().optional(),
  WEBHOOK_SECRET: z.string(),
  PROVISO_PUBLIC_URL: url,
  HOST: z.string().default('127.0.0.1'),
  PORT: z
    .string()
    .regex(/^\d{1,5}$/, 'must be a port number')
    .transform(Number)
    .pipe(z.int().max(65_535))
    .default(3000),
  GITHUB_API_URL: url.default('https://api.github.com'),
  PROVISO_GITHUB_WRITES_PER_HOUR: limitFrom(20).default(500),
  PROVISO_GITHUB_WRITES_PER_MINUTE: limitFrom(1).default(80),
  PROVISO_GITHUB_WRITE_SPACING_MS: limitFrom(1).pipe(z.int().max(5000)).default(1000),
  PROVISO_OIDC_ISSUER: url.default('https://token.actions.githubusercontent.com'),
  DATABASE_URL: z.string().optional(),
  PROVISO_DATA_DIR: z.string().default('proviso-data'),
  PROVISO_GIT_CACHE_MB: limitFrom(1).default(2048),
  KUBECONFIG: z.string().optional(),
  PROVISO_IN_CLUSTER: z.enum(['true', 'false']).default('false'),
  PROVISO_CLOUD_ROLE: z
    .string()
    .regex(/^arn:aws[a-z-]*:iam::\d{12}:role\/\S+$/, "must be an IAM role's ARN")
    .optional(),
  PROVISO_CLOUD_REPOSITORIES: z.string().optional(),
  PROVISO_CLOUD_REGION: regionSchema.default('us-east-1'),
  PROVISO_CLOUD_ENDPOINT: url.optional(),
  PROVISO_PROMETHEUS_URL: url.optional(),
  PROVISO_PROMETHEUS_TOKEN: z.string().optional(),
  PROVISO_JOB_TIMEOUT: durationSeconds.prefault('15m'),
  LOG_LEVEL: z.enum(['trace', 'debug', 'info', 'warn', 'error', 'silent']).default('info'),
});

/** An empty variable counts as unset, as it does for most tools that set them. */
export function parseEnvironment(env: NodeJS.ProcessEnv): z.output<typeof environmentSchema> {
  return validate(
    environmentSchema,
    Object.fromEntries(Object.entries(env).filter(([, value]) => value)),
    'bad-setting',
  );
}

export interface Settings {
  appId: number;
  privateKey: string;
  /** Signs the intent in a commit. */
  signingKey: Buffer;
  webhookSecret: string;
  /** Also the audience of the CI job's token. */
  publicUrl: string;
  host: string;
  port: number;
  apiUrl: string;
  writeLimits: WriteLimits;
  oidcIssuer: string;
  databaseUrl: string | undefined;
  dataDir: string;
  gitCacheBytes: number;
  kubeconfig: { files: string } | 'in-cluster' | undefined;
  cloud: CloudSettings | undefined;
  prometheus: { url: string; token: string | undefined } | undefined;
  jobTimeoutSeconds: number;
  logLevel: string;
}

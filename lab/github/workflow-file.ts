import { parseDocument } from 'yaml';
import * as z from 'zod';
import { GitHubError } from './errors.ts';
import type { Hub } from './hub.ts';

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
export const Inputs = z.record(z.string(), scalar);

const DeclaredInput = z.object({
  required: z.boolean().optional(),
  default: scalar.optional(),
  type: z.string().optional(),
  options: z.array(scalar).optional(),
});

const Job = z.object({
  if: scalar.optional(),
  environment: z
    .union([
      z.string().transform((name) => ({ name, deployment: undefined })),
      z.object({ name: z.string(), deployment: z.boolean().optional() }),
    ])
    .optional(),
  steps: z.array(z.object({ uses: z.string().optional() })).default([]),
});

const Dispatchable = z.object({
  name: z.string().optional(),
  'run-name': z.string().optional(),
  jobs: z.record(z.string(), Job).default({}),
  on: z.union([
    z.object({
      workflow_dispatch: z
        .object({ inputs: z.record(z.string(), DeclaredInput.nullable()).nullish() })
        .nullable(),
    }),
    z
      .union([z.string(), z.array(z.string())])
      .refine((events) => [events].flat().includes('workflow_dispatch'))
      .transform(() => ({ workflow_dispatch: null })),
  ]),
});

const MAX_INPUTS = 25;

export interface Dispatch {
  workflowName: string;
  title: string;
  inputs: Record<string, string>;
  deployments: string[];
}

/** What a dispatch with these inputs makes of a workflow file, or GitHub's reason to refuse it. */
export function planDispatch(
  hub: Hub,
  path: string,
  source: string,
  given: Record<string, string>,
): Dispatch {
  const document = parseDocument(source);
  const workflow = document.errors.length === 0 ? Dispatchable.safeParse(document.toJS()).data : undefined;
  if (!workflow) throw new GitHubError(422, "Workflow does not have 'workflow_dispatch' trigger");
  const jobs = Object.values(workflow.jobs);
  if (hub.isEnterprise && jobs.some(({ environment }) => environment?.deployment !== undefined))
    throw new GitHubError(422, "Failed to parse workflow: Unexpected value 'deployment'");
  const unpinned = jobs
    .flatMap(({ steps }) => steps)
    .find(({ uses }) => uses && !/^\.\/|@[\da-f]{40}$/.test(uses));
  if (unpinned && hub.admin.requiresPinnedActions)
    throw new GitHubError(422, `The action ${unpinned.uses} must be pinned to a full-length commit SHA.`);
  const declared = workflow.on.workflow_dispatch?.inputs ?? {};

  const names = Object.keys(given);
  if (names.length > MAX_INPUTS)
    throw new GitHubError(422, `No more than ${MAX_INPUTS} properties are allowed`);
  const unexpected = names.filter((name) => !Object.hasOwn(declared, name));
  if (unexpected.length > 0)
    throw new GitHubError(422, `Unexpected inputs provided: ${JSON.stringify(unexpected)}`);

  const inputs = Object.fromEntries(
    Object.entries(declared).map(([name, input]) => [name, valueOf(name, input ?? {}, given[name])]),
  );
  const workflowName = workflow.name ?? path;
  const title = workflow['run-name']?.replaceAll(
    /\$\{\{\s*(?:github\.event\.)?inputs\.([\w-]+)\s*\}\}/g,
    (_, name: string) => inputs[name] ?? '',
  );
  // A condition is taken to hold if it has one of the inputs' values in quotes.
  const deployments = jobs
    .filter(
      (job) => job.if === undefined || Object.values(inputs).some((value) => job.if?.includes(`'${value}'`)),
    )
    .flatMap(({ environment }) => (environment && environment.deployment !== false ? environment.name : []));
  return { workflowName, title: title?.trim() || workflowName, inputs, deployments };
}

function valueOf(name: string, input: z.infer<typeof DeclaredInput>, given: string | undefined): string {
  const value = given || input.default || '';
  if (value === '' && input.required) throw new GitHubError(422, `Required input '${name}' not provided`);
  const allowed = input.type === 'boolean' ? ['true', 'false'] : input.options;
  if (value !== '' && allowed && !allowed.includes(value)) {
    throw new GitHubError(
      422,
      `Provided value '${value}' for input '${name}' not in the list of allowed values`,
    );
  }
  return value;
}

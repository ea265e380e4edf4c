import * as z from 'zod';
import { repositoryName } from '../model/repository-name.ts';
import type { Tool } from './tool.ts';

type JsonSchema = Record<string, unknown>;

export function jsonSchemaOf(schema: z.ZodType, io: 'input' | 'output'): JsonSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: 'any' });
  return rest;
}

/** `repository` may be left out where the connection, or a proposal's id, already names one. */
export function inputSchemaOf({ isAboutProposal, input }: Tool, hasRepository = false): JsonSchema {
  const repository = repositoryName.describe('The GitOps repository, as owner/name.');
  return jsonSchemaOf(
    input.safeExtend({
      repository: hasRepository || isAboutProposal ? repository.optional() : repository,
    }),
    'input',
  );
}

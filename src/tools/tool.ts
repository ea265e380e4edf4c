import type * as z from 'zod';
import type { Session } from '../app/callers/session.ts';
import type { JsonObject } from '../util/json.ts';

export interface Reply<Body = unknown> {
  status: number;
  body: Body;
}

/** One operation. HTTP, MCP and the OpenAPI document are all made from this. */
export interface Tool<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  /** `observe` reads, `plan` works something out, and `change` asks people for something. */
  class: 'observe' | 'plan' | 'change';
  /** Without one, it counts as high. */
  risk?: 'low' | 'medium' | 'high';
  /** Its input has a proposal's `id`, which names the repository. */
  isAboutProposal?: true;
  /** The call gets no audit entry, because it changes nothing or because what it does has entries of its own. */
  isUnaudited?: true;
  /** Keys of the input that may hold a secret, and are kept out of the audit log. */
  auditOmits?: string[];
  /** Whether this agent can get anything but a refusal from it. It decides only what MCP lists. */
  isOpenTo?(session: Session): boolean;
  /** Rewrites the schemas of its input's keys for MCP's list, which a model reads whole. */
  listed?(keys: JsonObject, session: Session | undefined): JsonObject;
  /** It has no `repository` key: `handlers/gate.ts` reads that one. */
  input: Input;
  output: Output;
  /** A Refusal or a ProvisoError becomes an answer that a model can act on. */
  run(input: z.output<Input>, session: Session): Promise<Reply<z.input<Output>>>;
}

export function defineTool<Input extends z.ZodObject, Output extends z.ZodObject>(
  tool: Tool<Input, Output>,
): Tool {
  return tool;
}

export function ok<Body>(body: Body): Reply<Body> {
  return { status: 200, body };
}

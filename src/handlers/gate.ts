import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Session } from '../flows/agent/session.ts';
import { accessOf, type App, audit } from '../flows/app/app.ts';
import { authenticate } from '../flows/app/authenticate.ts';
import { noSuchProposal } from '../flows/app/proposal.ts';
import { takeTurn } from '../flows/app/turns.ts';
import { ProvisoError } from '../model/errors.ts';
import { isObject, type Json, type JsonObject, stringAt } from '../model/json.ts';
import { repositoryName } from '../model/proposal.ts';
import { redactValue } from '../model/redact.ts';
import { validate } from '../model/validate.ts';
import { Refusal } from '../model/verdict.ts';
import { clipped } from '../model/words.ts';
import type { Reply, Tool } from './tools/tool.ts';

const addressSchema = z.object({ repository: repositoryName });

/** Who an agent is. Everything that one can call comes through here, whether by HTTP, MCP or an alert. */
export async function admit(app: App, repository: string, token: string): Promise<Session> {
  const caller = await authenticate(app, repository, token);
  assertNotPaused(caller);
  return { base: caller.base, agent: caller.agent, access: accessOf(app), hosted: { app, caller } };
}

export function assertNotPaused({ base }: Pick<Session, 'base'>): void {
  if (base.layout.config.paused)
    throw new ProvisoError('forbidden', 'all agents are paused: `paused` is set in the configuration');
}

/** Identity, rate and audit around one tool. Scope and level are judged where the facts are. */
export async function callTool(app: App, token: string, tool: Tool, args: Json): Promise<Reply> {
  const session = await sessionFor(app, token, tool, args);
  const { hosted } = session;
  if (!hosted) throw new Error('the gate gave a local session');
  const { clone, agent } = hosted.caller;
  await takeTurn(app, hosted.caller, 'L0');
  const record = async (refusal: string | null): Promise<void> => {
    app.log.info({ tool: tool.name, agent: agent.name, repository: clone.repo.fullName, refusal }, 'tool');
    if (tool.isUnaudited) return;
    const input = clipped(
      JSON.stringify(redactValue(isObject(args) ? auditedPart(tool, args) : null, [], false)),
      2000,
    );
    await audit(app, randomUUID(), {
      type: 'tool',
      repository: clone.repo.fullName,
      id: null,
      pullRequest: null,
      actor: agent.name,
      details: { summary: `${tool.name} ${input}`, refusal },
    });
  };
  const reply = await runTool(tool, args, session).catch(async (error: unknown) => {
    await record(
      error instanceof Refusal ? error.rule : error instanceof ProvisoError ? error.code : 'failed',
    );
    throw error;
  });
  await record(null);
  return reply;
}

export async function runTool(tool: Tool, args: Json, session: Session): Promise<Reply> {
  const code = 'changes' in tool.input.shape ? 'bad-intent' : 'bad-request';
  return tool.run(validate(tool.input, isObject(args) ? withoutAddress(args) : args, code), session);
}

/** A proposal's id names its repository. One that is not the agent's looks as if it did not exist. */
async function sessionFor(app: App, token: string, tool: Tool, args: Json): Promise<Session> {
  if (!tool.name.endsWith('_proposal'))
    return admit(app, validate(addressSchema, args, 'bad-intent').repository, token);
  const id = stringAt(args, 'id') ?? '';
  const pull = /^[\da-f]+$/.test(id) ? await app.store.pullRequests.get(id) : undefined;
  if (!pull) throw noSuchProposal();
  return admit(app, pull.repository, token).catch((error: unknown) => {
    throw error instanceof ProvisoError && error.code === 'unauthorized' ? noSuchProposal() : error;
  });
}

function auditedPart({ auditOmits = [] }: Tool, args: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(withoutAddress(args)).filter(([key]) => !auditOmits.includes(key)),
  );
}

function withoutAddress({ repository: _repository, ...input }: JsonObject): JsonObject {
  return input;
}

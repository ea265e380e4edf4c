import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Session } from '../app/callers/session.ts';
import { assertNotPaused, runTool } from '../handlers/gate.ts';
import { mcpServer } from '../handlers/mcp.ts';
import { failureReply } from '../tools/problem.ts';
import type { Reply, Tool } from '../tools/tool.ts';
import { ProvisoError } from '../util/errors.ts';
import type { JsonObject } from '../util/json.ts';
import { agentHeaders, askApp } from './app-client.ts';
import { localAccess, localBase, type LocalOptions, localPlans, scopeOf } from './local.ts';

export interface McpOptions extends Omit<LocalOptions, 'format'> {
  server?: string;
  repository?: string;
}

type Call = (tool: Tool, args: JsonObject) => Promise<Reply>;

export async function mcp(options: McpOptions): Promise<void> {
  const { server, repository } = options;
  const call = server === undefined ? await onClone(options) : throughApp(server, repository);
  const answer: Call = (tool, args) =>
    call(tool, args).catch((error: unknown) =>
      failureReply(error, (cause) => process.stderr.write(`${cause}\n`)),
    );
  serveStdio(() => mcpServer(answer, server === undefined || repository !== undefined));
}

function throughApp(server: string, repository: string | undefined): Call {
  const headers = agentHeaders();
  return (tool, args) =>
    askApp(server, `/v1/tools/${tool.name}`, headers, {
      ...(repository !== undefined && { repository }),
      ...args,
    });
}

async function onClone(options: McpOptions): Promise<Call> {
  // Opened for each call, since the branch and the cluster move while an agent works.
  const open = async (): Promise<Session> => {
    const base = await localBase(options);
    const agent = options.agent === undefined ? null : scopeOf(base.layout.config, options.agent);
    return {
      base,
      agent,
      access: localAccess(options),
      plan: (head, facts) => localPlans(base, head, facts, options),
    };
  };
  if (options.repository !== undefined)
    throw new ProvisoError('bad-usage', '--repository goes with --server');
  await open();
  return async (tool, args) => {
    const session = await open();
    assertNotPaused(session);
    return runTool(tool, args, session);
  };
}

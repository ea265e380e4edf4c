import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { projectPath } from '../../src/paths.ts';
import { TOOLS } from '../../src/tools/tools.ts';

export const overHttp = (url, token) =>
  new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers: { authorization: `Bearer ${token}` } },
  });

export function overStdio(flags, env = {}) {
  const { PATH = '', HOME = '' } = process.env;
  return new StdioClientTransport({
    command: process.execPath,
    args: [projectPath('bin/proviso'), 'mcp', ...flags],
    env: { PATH, HOME, KUBECONFIG: '/nonexistent', ...env },
  });
}

/** The official client. Each result is checked against its tool's schema. */
export async function connect(transport, defaults = {}) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();
  async function call(name, args = {}) {
    const { structuredContent, content, isError } = await client.callTool({
      name,
      arguments: { ...defaults, ...args },
    });
    if (!isError) TOOLS.find((tool) => tool.name === name)!.output.parse(structuredContent);
    return { data: structuredContent as any, text: (content as any)[0].text, isError };
  }
  return { tools, call, serverCapabilities: client.getServerCapabilities() as any };
}

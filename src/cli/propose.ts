import { randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { draft } from '../flows/propose/draft.ts';
import { claimsOf, type Intent, intentTooLarge, parseIntent } from '../intent/intent.ts';
import { LIMITS } from '../util/limits.ts';
import { branchOf } from '../model/proposal.ts';
import { decodeText } from '../util/text.ts';
import { cannotRead } from './failure.ts';
import { localAccess, localBase, type LocalOptions, localPlans, printReport, scopeOf } from './local.ts';
import type { RemoteOptions } from './propose-remote.ts';

export type ProposeOptions = LocalOptions & Partial<RemoteOptions>;

export async function propose(file: string, options: ProposeOptions): Promise<void> {
  const intent = await readIntent(file);
  const { server } = options;
  if (server !== undefined)
    return (await import('./propose-remote.ts')).proposeRemotely(intent, { ...options, server });

  const base = await localBase(options);
  const scope = options.agent === undefined ? null : scopeOf(base.layout.config, options.agent);
  const {
    commit,
    report,
    intent: shown,
  } = await draft(base, intent, {
    scope,
    access: localAccess(options),
    plan: (head, facts) => localPlans(base, head, facts, options),
  });
  if (commit && !options.preview && report.verdict.decision !== 'refuse') {
    report.branch = branchOf(randomBytes(6).toString('hex'));
    await base.repository.createBranch(report.branch, commit);
  }
  printReport(report, options.format, claimsOf(shown, options.agent ?? null));
}

async function readIntent(file: string): Promise<Intent> {
  const source = file === '-' ? 'standard input' : file;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
      const bytes = Buffer.from(chunk);
      if ((size += bytes.length) > LIMITS.intentBytes) break;
      chunks.push(bytes);
    }
  } catch (error) {
    throw cannotRead(source, error);
  }
  if (size > LIMITS.intentBytes) throw intentTooLarge();
  return parseIntent(decodeText(Buffer.concat(chunks), source), source);
}

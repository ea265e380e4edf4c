import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { oneLine } from '../card/inert.ts';
import { AUDIT_TYPES, type AuditRow, auditRowsSchema } from '../model/audit.ts';
import { followsFrom, AuditLog } from '../store/audit.ts';
import { ProvisoError } from '../util/errors.ts';
import { dataDirIn } from '../model/settings.ts';
import { clipped, count, listed } from '../util/words.ts';
import { offeredAuditAccess } from '../store/audit-access.ts';
import { openPostgres } from '../store/database.ts';
import { openEmbedded } from '../store/embedded.ts';

export interface AuditOptions {
  format: 'text' | 'jsonl';
  verify?: boolean;
  type?: string;
  actor?: string;
  repository?: string;
  pullRequest?: string;
  since?: string;
}

const entrySchema = z.looseObject({
  at: z.string(),
  type: z.string(),
  repository: z.string(),
  pullRequest: z.number().nullable(),
  actor: z.string().nullable(),
  details: z.looseObject({}),
});
type Entry = z.infer<typeof entrySchema>;

/** The chain is checked on every read, so that nothing is printed from a log that was tampered with. */
export async function audit(options: AuditOptions): Promise<void> {
  const matches = filterOf(options);
  const { pageAfter, close } = await openLog();
  let last: AuditRow | undefined;
  try {
    for (let page = await pageAfter(0); page.length > 0; page = await pageAfter(last?.sequence ?? 0)) {
      for (const row of page) {
        if (!followsFrom(last, row))
          throw new ProvisoError(
            'conflict',
            `the audit log was altered: entry ${row.sequence} does not follow from the one before it`,
          );
        last = row;
        const entry = entrySchema.parse(JSON.parse(row.entry));
        if (!options.verify && matches(entry))
          process.stdout.write(`${options.format === 'jsonl' ? asJson(row) : asText(row, entry)}\n`);
      }
    }
  } finally {
    await close();
  }
  if (options.verify)
    process.stdout.write(
      `The chain holds: ${count(last?.sequence ?? 0, 'record')}${last ? `, the last with hash ${last.hash}` : ''}.\n`,
    );
}

function filterOf({ type, actor, repository, pullRequest, since }: AuditOptions): (entry: Entry) => boolean {
  const start = since === undefined ? -Infinity : Date.parse(since);
  if (Number.isNaN(start))
    throw new ProvisoError('bad-usage', '--since must be a time, such as 2027-01-02 or 2027-01-02T03:00Z');
  // A mistyped one would read as if nothing of the kind had happened.
  if (type !== undefined && !AUDIT_TYPES.some((known) => known === type.toLowerCase()))
    throw new ProvisoError('bad-usage', `--type must be ${listed(AUDIT_TYPES, AUDIT_TYPES.length, 'or')}`);
  const is = (wanted: string | undefined, value: unknown): boolean =>
    wanted === undefined || wanted.toLowerCase() === String(value).toLowerCase();
  return (entry) =>
    is(type, entry.type) &&
    is(actor, entry.actor) &&
    is(repository, entry.repository) &&
    is(pullRequest, entry.pullRequest) &&
    Date.parse(entry.at) >= start;
}

// The entry's own text, so that an export can be verified by itself.
function asJson({ sequence, hash, entry }: AuditRow): string {
  return `{"sequence":${sequence},"hash":"${hash}","entry":${entry}}`;
}

function asText(
  { sequence }: AuditRow,
  { at, type, repository, pullRequest, actor, details }: Entry,
): string {
  const gist = typeof details.summary === 'string' ? details.summary : '';
  return oneLine(
    [
      sequence,
      at,
      type,
      `${repository}${pullRequest === null ? '' : `#${pullRequest}`}`,
      actor ?? '-',
      clipped(gist, 200),
    ].join(' '),
  );
}

async function openLog(): Promise<{
  pageAfter: (sequence: number) => Promise<AuditRow[]>;
  close: () => Promise<void>;
}> {
  const url = process.env.DATABASE_URL;
  const dataDir = resolve(dataDirIn(process.env));
  const access = url ? undefined : offeredAuditAccess(dataDir);
  const ask = (sequence: number): Promise<Response> =>
    fetch(`${access?.url}?after=${sequence}`, { headers: { authorization: `Bearer ${access?.token}` } });
  // An app that was killed leaves its offer behind.
  if (access && (await ask(Number.MAX_SAFE_INTEGER).catch(() => undefined))?.ok) {
    return {
      pageAfter: async (sequence) => auditRowsSchema.parse(await (await ask(sequence)).json()),
      close: async () => undefined,
    };
  }
  if (!url && !existsSync(join(dataDir, 'store')))
    throw new ProvisoError(
      'bad-setting',
      `there is no store in ${dataDir}: set PROVISO_DATA_DIR or DATABASE_URL as for the app`,
    );
  const database = await (url ? openPostgres(url, () => undefined) : openEmbedded(dataDir));
  const log = new AuditLog(database);
  return { pageAfter: (sequence) => log.pageAfter(sequence), close: () => database.close() };
}

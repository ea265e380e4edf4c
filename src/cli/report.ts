import { activityAsText } from '../card/activity.ts';
import { activityOf } from '../flows/activity.ts';
import type { LoggedEntry } from '../model/audit.ts';
import { readAuditLog, startOf } from './audit-log.ts';

export interface ReportOptions {
  since: string;
  format: 'text' | 'json';
  repository?: string;
}

export async function report({ since, format, repository }: ReportOptions): Promise<void> {
  async function* entries(): AsyncGenerator<LoggedEntry> {
    for await (const { entry } of readAuditLog())
      if (entry.repository.toLowerCase() === (repository ?? entry.repository).toLowerCase()) yield entry;
  }
  const activity = await activityOf(entries(), startOf(since));
  process.stdout.write(
    format === 'json' ? `${JSON.stringify(activity, null, 2)}\n` : activityAsText(activity),
  );
}

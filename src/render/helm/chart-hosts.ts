import type { Snapshot } from '../../git/snapshot.ts';
import { ProvisoError } from '../../util/errors.ts';
import { matchesAny } from '../../util/globs.ts';
import { quoted } from '../../util/words.ts';

/** A change may not send Proviso to a host of its own choosing: the base must already use it, or list it. */
export async function assertTrusted(url: string, listed: readonly string[], base: Snapshot): Promise<void> {
  const host = URL.parse(url)?.host;
  if (!host) throw new ProvisoError('chart-unavailable', "its chart's repository is not given in Git");
  if (matchesAny(listed, host)) return;
  const escaped = host.replace(/[^\w-]/g, '\\$&');
  const use = new RegExp(
    `^[^#\\n]*\\b(?:url|repoURL|repository)["']?:\\s*["']?(?:\\w+://)?${escaped}(?![\\w.:@-])`,
    'm',
  );
  for (const path of await base.filesHolding([host])) {
    const entry = /\.(?:ya?ml|json|lock)$/.test(path) ? await base.entry(path) : undefined;
    if (entry && use.test((await base.bytes(entry)).toString())) return;
  }
  throw new ProvisoError(
    'chart-unavailable',
    `its chart is at ${quoted(host)}, which the base does not use and \`chartHosts\` does not list`,
  );
}

/** Before any cache is asked, since that may hold what was fetched with them for another repository. */
export async function assertNeedsNoCredentials(url: string): Promise<void> {
  const host = URL.parse(url)?.host;
  if (!host || !(await import('../../helm/credentials.ts')).credentialsFor(url)) return;
  throw new ProvisoError(
    'chart-unavailable',
    `its chart is at ${quoted(host)}, and the app's credentials for that are only for \`PROVISO_TRUSTED_REPOSITORIES\``,
  );
}

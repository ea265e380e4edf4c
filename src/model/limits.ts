const MIB = 1024 * 1024;

/** Past these, input is refused. docs/operations.md lists them. */
export const LIMITS = {
  intentBytes: 256 * 1024,
  changesPerIntent: 50,
  fileBytes: 16 * MIB,
  renderedBytes: 64 * MIB,
  renderSeconds: 60,
  planBytes: 256 * MIB,
  jobResultBytes: 16 * MIB,
  webhookBytes: 25 * MIB,
  /** Versions of a target that a rollback searches for the earlier template. */
  historyDepth: 200,
  /** Under each of GitHub's limits on comments and check summaries. */
  cardBytes: 60_000,
} as const;

export function describeBytes(bytes: number): string {
  return bytes >= MIB ? `${Math.round(bytes / MIB)} MiB` : `${Math.round(bytes / 1024)} KiB`;
}

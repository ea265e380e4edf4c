import { oneLine } from './inert.ts';

/** A line of a card for a terminal, which has no way to show code. */
export function plain(text: string): string {
  return oneLine(text).replaceAll('`', '');
}

/** Indented lines of cells in columns. The last is not padded, so that it may be long. */
export function inColumns(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(plain));
  const width = (column: number): number =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0);
  const widths = cells[0]?.slice(0, -1).map((_, column) => width(column)) ?? [];
  return cells.map((row) =>
    `  ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ')}`.trimEnd(),
  );
}

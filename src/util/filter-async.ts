/** Asks about all of the items at once. */
export async function filterAsync<T>(items: readonly T[], test: (item: T) => Promise<boolean>): Promise<T[]> {
  const answers = await Promise.all(items.map((item) => test(item)));
  return items.filter((_, index) => answers[index]);
}

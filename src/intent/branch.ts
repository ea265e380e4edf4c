export function branchOf(id: string): string {
  return `proviso/${id}`;
}

/** Only the app's branches have ids of this length. */
export function idOfBranch(branch: string): string | undefined {
  return /^proviso\/([\da-f]{20})$/.exec(branch)?.[1];
}

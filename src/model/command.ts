export const COMMANDS = {
  help: { usage: '', does: 'lists these commands' },
  recheck: { usage: '', does: 'measures again' },
  plan: { usage: 'CODE', does: "lets CI run a fork's change, or new Terraform code" },
  explain: { usage: '[RULE]', does: 'says what a rule is for, or why the verdict is what it is' },
  approve: { usage: 'CODE', does: 'approves the facts that carry this code' },
  override: { usage: 'CODE REASON', does: 'lets the change past a limit' },
  reject: { usage: 'REASON', does: "fails the check, and closes an agent's proposal" },
  revise: { usage: 'KEY=VALUE…', does: "changes the agent's intent, such as `replicas=4`" },
  rebase: { usage: '', does: 'applies the intent to the present base' },
  revert: { usage: '', does: 'after the merge, proposes the opposite change' },
} as const;

export type CommandName = keyof typeof COMMANDS;

export function isCommandName(name: string): name is CommandName {
  return Object.hasOwn(COMMANDS, name);
}

export function usageOf(name: CommandName): string {
  return `/proviso ${name} ${COMMANDS[name].usage}`.trim();
}

export function commandList(): string[] {
  return Object.keys(COMMANDS)
    .filter(isCommandName)
    .map((name) => `\`${usageOf(name)}\` ${COMMANDS[name].does}`);
}

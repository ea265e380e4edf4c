import { join } from 'node:path';
import { type LabApp, startApp } from '../../lab/app.ts';
import type { Dice } from '../../lab/faults/dice.ts';
import type { GitHubStandIn } from '../../lab/github/server.ts';
import { together } from '../../lab/wait.ts';

/** What the jobs' tokens are made out to. Nothing is sent there. */
export const PUBLIC_URL = 'https://proviso.example.com';

/** The app's processes, and the load balancer before them. */
export class Replicas {
  /** Undefined while one is down. */
  readonly running: (LabApp | undefined)[];
  readonly #start: (index: number) => Promise<LabApp>;
  readonly #dice: Dice;
  readonly #pastLogs: string[] = [];

  constructor(count: number, dir: string, github: GitHubStandIn, env: NodeJS.ProcessEnv, dice: Dice) {
    this.running = Array.from({ length: count });
    this.#dice = dice;
    const unhooked = { ...github, setWebhookUrl: (): void => undefined };
    this.#start = (index): Promise<LabApp> =>
      startApp(join(dir, `replica-${index}`), unhooked, { PROVISO_PUBLIC_URL: PUBLIC_URL, ...env });
  }

  /** A replica that is up. With none, it throws, as a connection would. */
  url(): string {
    return this.#dice.pick(this.running.filter((app) => app !== undefined)).url;
  }

  async startAll(): Promise<void> {
    await together(
      this.running.map(async (app, index) => (this.running[index] = app ?? (await this.#start(index)))),
    );
  }

  /** SIGKILL, to its Git processes too. Its data folder stays. */
  async kill(index: number): Promise<void> {
    const app = this.running[index];
    this.running[index] = undefined;
    await app?.crash();
    this.#pastLogs.push(app?.log() ?? '');
  }

  log(): string {
    return [...this.#pastLogs, ...this.running.map((app) => app?.log() ?? '')].join('');
  }

  async stop(): Promise<void> {
    await together(this.running.map((_, index) => this.kill(index)));
  }
}

import { Thread } from '../github/comments.ts';
import type { Repo } from '../github/github.ts';
import { reviewsOf, type Rights, rightsOf } from '../github/people.ts';
import type { RemotePull } from '../github/pulls.ts';
import { pushersOf } from '../github/pushes.ts';
import type { AuditEntry } from '../model/audit.ts';
import { agentNamed, type Config, parseConfig } from '../model/config.ts';
import { attempt, ProvisoError } from '../util/errors.ts';
import type { Actor } from '../risk/rule.ts';
import type { StoredEvent } from '../store/events.ts';
import type { WorkStatus, WorkItem } from '../store/work-item.ts';
import type { WorkItems } from '../store/work-items.ts';
import { type Base, openBase } from '../flows/base.ts';
import { type App, audit, type Clone } from './app.ts';
import { eventsWith } from './track.ts';

/** One run of the reconciler over one pull request: what it has read, so that nothing is asked for twice. */
export class ReconcileContext {
  readonly app: App;
  readonly repo: Repo;
  readonly clone: Clone;
  /** The default branch, whose configuration holds whatever the pull request's base is. */
  readonly defaultBranch: Base | ProvisoError;
  /** The defaults, where the default branch's cannot be read. */
  readonly config: Config;
  readonly thread: Thread;
  readonly events: readonly StoredEvent[];
  pull: WorkItem;
  remote: RemotePull;
  readonly #rights = new Map<string, Promise<Rights>>();
  #pushers: Promise<string[]> | undefined;
  #reviews: ReturnType<typeof reviewsOf> | undefined;

  private constructor(
    app: App,
    clone: Clone,
    defaultBranch: Base | ProvisoError,
    pull: WorkItem,
    remote: RemotePull,
    thread: Thread,
    events: StoredEvent[],
  ) {
    this.app = app;
    this.repo = clone.repo;
    this.clone = clone;
    this.defaultBranch = defaultBranch;
    this.config = defaultBranch instanceof ProvisoError ? parseConfig('') : defaultBranch.layout.config;
    this.thread = thread;
    this.events = events;
    this.pull = pull;
    this.remote = remote;
  }

  static async begin(
    app: App,
    clone: Clone,
    pull: WorkItem,
    remote: RemotePull,
    eventsOf = pull.id,
  ): Promise<ReconcileContext> {
    const thread = new Thread(clone.repo, remote.number);
    const events = await eventsWith(app, eventsOf, thread);
    return new ReconcileContext(
      app,
      clone,
      await attempt(openBase(clone.mirror.repository, clone.tip, clone.origin)),
      pull,
      remote,
      thread,
      events,
    );
  }

  /** An agent's change came as an intent, or from a login that is listed for an agent. */
  get actor(): Actor {
    const { proposal } = this.pull;
    const author = this.remote.author.toLowerCase();
    const name = proposal
      ? proposal.agent
      : this.config.agents.find(({ githubLogins }) =>
          githubLogins.some((login) => login.toLowerCase() === author),
        )?.name;
    if (name === undefined) return { kind: 'contributor' };
    return {
      kind: 'agent',
      scope:
        name === null || this.defaultBranch instanceof ProvisoError ? null : agentNamed(this.config, name),
    };
  }

  async isParty(login: string): Promise<boolean> {
    const heard = this.events.flatMap(({ event }) => (event.type === 'push' ? event.login : []));
    if ([this.remote.author, ...heard, ...(this.pull.proposal?.parties ?? [])].includes(login)) return true;
    const { errand, proposal } = this.pull;
    const isUntouched = proposal?.commit === this.remote.head && proposal.command === null;
    if (errand || isUntouched) return false;
    return (await (this.#pushers ??= pushersOf(this.repo, this.remote))).includes(login);
  }

  rightsOf(login: string): Promise<Rights> {
    // An agent's account is a bot, whatever GitHub calls it.
    const logins = this.config.agents.flatMap(({ githubLogins }) => githubLogins);
    if (logins.some((one) => one.toLowerCase() === login.toLowerCase()))
      return Promise.resolve({ canWrite: false, isApprover: false, isAdmin: false });
    const rights = this.#rights.get(login) ?? rightsOf(this.repo, login, this.config.policy.approvals);
    this.#rights.set(login, rights);
    return rights;
  }

  reviews(): ReturnType<typeof reviewsOf> {
    if (this.pull.errand) return Promise.resolve({ approving: [], lastId: 0 });
    return (this.#reviews ??= reviewsOf(this.repo, this.remote.number));
  }

  async save(changes: Parameters<WorkItems['update']>[1]): Promise<void> {
    await this.app.store.workItems.update(this.pull.id, changes, this.pull.turn);
    this.pull = { ...this.pull, ...changes };
  }

  remember(part: Partial<WorkStatus>): Promise<void> {
    return this.save({ memory: { ...this.pull.memory, ...part } });
  }

  audit(key: string, type: AuditEntry['type'], actor: string | null, details: object): Promise<void> {
    const { id, repository } = this.pull;
    return audit(this.app, `${id} ${type} ${key}`, {
      type,
      repository,
      id,
      pullRequest: this.remote.number,
      actor,
      details,
    });
  }

  wakeAt(time: Date): Promise<void> {
    return this.app.store.queue.at(this.pull.id, time);
  }
}

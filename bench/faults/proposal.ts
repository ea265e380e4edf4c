import { setTimeout as sleep } from 'node:timers/promises';
import type { Octokit } from '@octokit/rest';
import { parse } from 'yaml';
import type { Dice } from '../../lab/faults/dice.ts';
import { runCommand } from '../../lab/process/command.ts';
import { askApp } from '../../src/cli/app-client.ts';
import { numberAt, stringAt } from '../../src/util/json.ts';
import type { Mishap } from './ci.ts';
import type { Case, Conclusion, Nature } from './history.ts';
import { branchOf } from './oracle.ts';
import { personAt, repositoryOf, untilBack } from './people.ts';
import { AGENTS, manifestPath, NAMESPACE, tokenOf, yamlOf } from './repository.ts';
import type { Stage } from './stage.ts';
import { headAt, mismatchAt, shownAt } from './warrant.ts';

/** Long enough for an outage and then a spent hour of writes. */
const PATIENCE_MS = 3 * 3_600_000;
const LOOK_AGAIN_MS = 2000;

/** One proposal, with what its agent and the people can do to it. Each deed goes into the history. */
export class Proposal {
  readonly serial: number;
  readonly service: string;
  readonly dice: Dice;
  readonly record: Case;
  /** What is to befall its next CI runs. */
  readonly mishaps: Mishap[] = [];
  readonly #stage: Stage;
  readonly #person: Octokit;
  #reviewId = 0;

  constructor(stage: Stage, story: string, serial: number, service: string) {
    this.#stage = stage;
    this.#person = personAt(stage, 'approver');
    this.serial = serial;
    this.service = service;
    this.dice = stage.dice.for(`proposal ${serial}`);
    this.record = { story, id: '', heads: [], approvals: [], baseMoves: [] };
  }

  get #pull(): { owner: string; repo: string; pull_number: number } {
    return { ...repositoryOf(this.#stage), pull_number: this.record.number ?? 0 };
  }

  get #head(): string {
    return headAt(this.record, Infinity) ?? '';
  }

  /** Sends a change as an agent would: under one key, until the answer is final. */
  async send(change: object, more: object = {}): Promise<{ status: number; id: string; detail?: string }> {
    const { github, replicas, tally, clock } = this.#stage;
    const headers = {
      authorization: `Bearer ${tokenOf(this.dice.pick(AGENTS))}`,
      'idempotency-key': `${this.serial}`,
    };
    const changes = [{ namespace: NAMESPACE, name: this.service, ...change }];
    const ask = async (): ReturnType<typeof askApp> =>
      askApp(replicas.url(), '/v1/proposals', headers, { repository: github.repository, changes, ...more });
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline;) {
      clock.stir();
      const { status, body } = await ask().catch(() => ({ status: 0, body: {} }));
      tally.add(`answers to agents: ${status || 'none'}`);
      if (status > 0 && status < 500 && status !== 429)
        return { status, id: stringAt(body, 'id') ?? '', detail: stringAt(body, 'detail') };
      await sleep(Math.max(numberAt(body, 'retryAfterSeconds') ?? 0, this.dice.between(5, 30)) * 1000);
    }
    throw new Error('the app never gave it an answer');
  }

  /** After the answer, the agent never asks again: the rest is the app's to see to. */
  async propose(nature: Nature, change: object, more: object = {}): Promise<void> {
    const { history, witness } = this.#stage;
    const { status, id, detail } = await this.send(change, more);
    if (status >= 300) throw new Error(`it was answered ${status}: ${detail}`);
    this.record.id = id;
    history.cases.push(this.record);
    await this.#until(() =>
      witness.opened.has(branchOf(this.record)) ? undefined : 'it has no pull request',
    );
    const pull = witness.opened.get(branchOf(this.record));
    this.record.number = pull?.number;
    this.record.heads.push({ at: 0, sha: pull?.head.sha, nature });
  }

  /** Waits until the check and the card are what the history calls for. */
  async settled(): Promise<Conclusion | undefined> {
    const { history } = this.#stage;
    await this.#until(() => mismatchAt(history, this.record, Date.now()));
    return shownAt(history, this.#head, Infinity)?.conclusion;
  }

  /** Where faults have cost it a CI run, or its facts, a person does what the card says. */
  async reaches(wanted: Conclusion): Promise<void> {
    for (let tries = 0; (await this.settled()) !== wanted; tries++) {
      if (tries === 5) throw new Error(`five rechecks did not bring its check to ${wanted}`);
      await this.recheck();
    }
  }

  async recheck(): Promise<void> {
    const { history, tally } = this.#stage;
    const before = shownAt(history, this.#head, Infinity);
    const { pull_number: issue_number, ...at } = this.#pull;
    tally.add('rechecks asked for');
    await this.#person.issues.createComment({ ...at, issue_number, body: '/proviso recheck' });
    await this.#until(() =>
      shownAt(history, this.#head, Infinity) === before ? 'its recheck was not heard' : undefined,
    );
  }

  pause(leastSeconds: number, mostSeconds: number): Promise<void> {
    return this.#stage.dawdle(this.dice.between(leastSeconds, mostSeconds) * 1000);
  }

  async approve(): Promise<void> {
    await untilBack(this.#stage);
    this.record.approvals.push({ head: this.#head, at: Date.now() });
    this.#reviewId = (await this.#person.pulls.createReview({ ...this.#pull, event: 'APPROVE' })).data.id;
  }

  async dismiss(): Promise<void> {
    await this.#person.pulls.dismissReview({ ...this.#pull, review_id: this.#reviewId, message: 'Not yet.' });
    for (const approval of this.record.approvals) approval.dismissedAt ??= Date.now();
  }

  /** A person's commit on the proposal's branch. */
  async push(nature: Nature, edit: (manifest: string) => string): Promise<void> {
    await untilBack(this.#stage);
    const branch = branchOf(this.record);
    await this.#stage.checkout.push(
      { from: branch, branch, path: manifestPath(this.service) },
      (read) => edit(read()),
      (sha) => this.record.heads.push({ at: Date.now(), sha, nature }),
    );
  }

  /** A commit to the base that changes the ConfigMap which its service reads. */
  async moveBase(): Promise<void> {
    const { checkout, baseHistory } = this.#stage;
    await untilBack(this.#stage);
    const metadata = { name: `${this.service}-settings`, namespace: NAMESPACE };
    const settings = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { serial: `${this.serial}` } };
    let commit = '';
    await checkout.push(
      { from: 'main', branch: 'main', path: `apps/${this.service}/settings.yaml` },
      () => yamlOf(settings),
      (sha) => (commit = sha),
    );
    this.record.baseMoves.push({ at: Date.now(), place: baseHistory.indexOf(commit) });
  }

  /** Merges it as someone who cannot pass over the check, and applies it as the controller would. */
  async merge(): Promise<void> {
    const { checkout, cluster, clock, github, tally, history } = this.#stage;
    const tryMerge = async (): Promise<string | undefined> => {
      if (this.#stage.weather.isOut || mismatchAt(history, this.record, Date.now())) return undefined;
      if (shownAt(history, this.#head, Infinity)?.conclusion !== 'success') return undefined;
      this.record.endedAt = Date.now();
      return (await this.#person.pulls.merge(this.#pull)).data.sha;
    };
    let commit: string | undefined;
    while (!commit) {
      await this.reaches('success');
      commit = await checkout.inTurn(tryMerge);
    }
    tally.add('merges');
    const merged = await runCommand('git', ['show', `${commit}:${manifestPath(this.service)}`], {
      dir: github.gitDir,
    });
    const path = `/apis/apps/v1/namespaces/${NAMESPACE}/deployments/${this.service}`;
    await clock.hold(cluster.api.patch(path, parse(merged)));
  }

  async close(): Promise<void> {
    await this.settled();
    await this.abandon();
  }

  /** Closes it whatever it shows. */
  async abandon(): Promise<void> {
    this.record.endedAt = Date.now();
    if (this.record.number) await this.#person.pulls.update({ ...this.#pull, state: 'closed' });
  }

  /** People see nothing during an outage. */
  async #until(obstacle: () => string | undefined): Promise<void> {
    for (const deadline = Date.now() + PATIENCE_MS; ; await this.#stage.dawdle(LOOK_AGAIN_MS)) {
      await untilBack(this.#stage);
      const why = obstacle();
      if (why === undefined) return;
      if (Date.now() > deadline) throw new Error(`after three hours, ${why}`);
    }
  }
}

import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { LabCluster } from '../../lab/cluster.ts';
import { type CommandResult, tryCommand } from '../../lab/process/command.ts';
import type { Report } from '../../src/model/report.ts';
import { projectPath } from '../../src/paths.ts';
import { deploy, installFluxKinds } from './deploy.ts';
import { OBJECTS_PER_SERVICE, type Service, servicesFrom } from './manifests.ts';
import {
  checkOut,
  type Controller,
  DECLARATION,
  type Files,
  inShop,
  makeRepository,
  oneTarget,
  SHOP,
} from './repositories.ts';

/** One target that runs in the lab. Its branch `one` changes an image, and `all` every object. */
export interface Shop {
  dir: string;
  namespace: string;
  services: [Service, ...Service[]];
  files: Files;
}

/** What every measurement works with. */
export class Bench {
  readonly cluster: LabCluster;
  readonly seed: number;
  readonly runs: number;
  readonly #dir: string;
  readonly #shops = new Map<string, Promise<Shop>>();
  #flux: Promise<void> | undefined;

  constructor(dir: string, cluster: LabCluster, { seed, runs }: { seed: number; runs: number }) {
    this.#dir = dir;
    this.cluster = cluster;
    this.seed = seed;
    this.runs = runs;
  }

  /** For work that takes seconds. */
  get fewRuns(): number {
    return Math.ceil(this.runs / 4);
  }

  newFolder(): string {
    return mkdtempSync(join(this.#dir, 'work-'));
  }

  async repository(history: Files[], branches?: Record<string, Files>): Promise<string> {
    const dir = this.newFolder();
    await makeRepository(dir, history, branches);
    return dir;
  }

  shop(objects: number, controller: Controller = 'Flux'): Promise<Shop> {
    const namespace = `${controller.slice(0, 4).toLowerCase()}-${objects}`;
    const shop = this.#shops.get(namespace) ?? this.#deployShop(objects, controller, namespace);
    this.#shops.set(namespace, shop);
    return shop;
  }

  /** As the cluster's administrator, with a home that keeps each program's own start-up caches. */
  run(program: string, args: string[], cwd: string, stdin?: string): Promise<CommandResult> {
    const env = { KUBECONFIG: this.cluster.kubeconfigs.admin, CHECKPOINT_DISABLE: '1' };
    return tryCommand(program, args, { dir: this.#dir, cwd, env, stdin });
  }

  /** Fails unless all of the change was measured: a quick refusal is no result. */
  async proviso(args: string[], cwd: string, intent?: object): Promise<Report> {
    const command = [projectPath('bin/proviso'), ...args, '--format', 'json'];
    const { status, stdout, output } = await this.run(process.execPath, command, cwd, JSON.stringify(intent));
    if (status === 1) throw new Error(`proviso ${args.join(' ')} failed: ${output}`);
    return wholly(JSON.parse(stdout));
  }

  async peakBytes(args: string[], cwd: string): Promise<number> {
    const probe = ['--require', projectPath('bench/speed/peak-probe.cjs')];
    const { output } = await this.run(process.execPath, [...probe, projectPath('bin/proviso'), ...args], cwd);
    return Number(/peak bytes: (\d+)/.exec(output)?.[1]);
  }

  async #deployShop(objects: number, controller: Controller, namespace: string): Promise<Shop> {
    if (controller === 'Flux') await (this.#flux ??= installFluxKinds(this.cluster, this.#dir));
    const services = servicesFrom(this.seed, objects / OBJECTS_PER_SERVICE);
    const files = oneTarget(services, controller, namespace);
    const dir = await this.repository([files], {
      one: inShop([services[0]], { tag: '1.0.1' }),
      all: inShop(services, { tag: '1.0.1', revision: 'b' }),
    });
    await checkOut(dir, 'main');
    await deploy(this.cluster, join(dir, SHOP), namespace, controller);
    if (controller === 'Flux') await this.cluster.kubectl(['apply', '-f', join(dir, DECLARATION)]);
    return { dir, namespace, services, files };
  }
}

export function wholly(report: Report): Report {
  const { objects, terraform, unavailable } = report.facts;
  if (objects.length + terraform.length > 0 && unavailable.length === 0) return report;
  throw new Error(`Nothing was measured: ${JSON.stringify(report.verdict.reasons)}`);
}

export function check(head: string): string[] {
  return ['check', '--base', 'main', '--head', head];
}

export const PREVIEW = ['propose', '-', '--preview', '--base', 'main'];

let releases = 1;

/** No two intents are the same, so that no answer comes from a cache of the last one. */
export function newImage(
  { namespace }: { namespace: string },
  { name }: { name: string },
): { changes: object[] } {
  return { changes: [{ action: 'k8s.set_image', namespace, name, tag: `2.0.${releases++}` }] };
}

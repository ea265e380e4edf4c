import { mkdirSync } from 'node:fs';
import { runCommand } from '../../lab/process/command.ts';
import {
  applicationOf,
  applicationSetOf,
  fluxKustomizationOf,
  kustomizationOf,
  manifestsOf,
  type Service,
} from './manifests.ts';

export type Files = Record<string, string>;

export type Controller = 'Flux' | 'Argo CD';

export const SHOP = 'apps/shop';
export const DECLARATION = 'clusters/lab/shop.yaml';

/** All the services in one kustomization, which Flux or Argo CD applies. */
export function oneTarget(services: Service[], controller: Controller, namespace: string): Files {
  const resources = services.map(({ name }) => `${name}.yaml`);
  return {
    [DECLARATION]:
      controller === 'Flux'
        ? fluxKustomizationOf(namespace, SHOP)
        : applicationOf(namespace, SHOP, namespace),
    [`${SHOP}/kustomization.yaml`]: kustomizationOf(resources, { namespace }),
    ...inShop(services),
  };
}

export function inShop(services: Service[], change?: Parameters<typeof manifestsOf>[1]): Files {
  return Object.fromEntries(services.map((one) => [`${SHOP}/${one.name}.yaml`, manifestsOf(one, change)]));
}

export const DECLARERS = [
  'Applications',
  'an ApplicationSet',
  'Flux Kustomizations',
  'no controller',
] as const;

/** A base and an overlay for each service, and each overlay a target. */
export function targetEach(
  services: Service[],
  declarer: (typeof DECLARERS)[number],
  namespace: string,
): Files {
  const files: Files = {};
  if (declarer === 'an ApplicationSet')
    files['clusters/lab/services.yaml'] = applicationSetOf('services/*/production', namespace);
  for (const service of services) {
    const { name } = service;
    const overlay = `services/${name}/production`;
    Object.assign(files, inOwnBase(service));
    files[`services/${name}/base/kustomization.yaml`] = kustomizationOf([`${name}.yaml`]);
    files[`${overlay}/kustomization.yaml`] = kustomizationOf(['../base'], {
      namespace,
      replicas: [{ name, count: 2 }],
    });
    if (declarer === 'Applications')
      files[`clusters/lab/${name}.yaml`] = applicationOf(name, overlay, namespace);
    if (declarer === 'Flux Kustomizations')
      files[`clusters/lab/${name}.yaml`] = fluxKustomizationOf(name, overlay);
  }
  return files;
}

export function inOwnBase(service: Service, change?: Parameters<typeof manifestsOf>[1]): Files {
  return { [`services/${service.name}/base/${service.name}.yaml`]: manifestsOf(service, change) };
}

/** Makes `main` from the commits of `history`, and one commit on top of it for each of `branches`. */
export async function makeRepository(
  dir: string,
  history: Files[],
  branches: Record<string, Files> = {},
): Promise<void> {
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const commit = (branch: string, files: Files): string =>
    [
      `commit refs/heads/${branch}\ncommitter Bench <bench@example.com> 1700000000 +0000\n${data('Change')}`,
      branch === 'main' ? '' : 'from refs/heads/main\n',
      ...Object.entries(files).map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`),
    ].join('');
  const stream = [
    ...history.map((files) => commit('main', files)),
    ...Object.entries(branches).map(([branch, files]) => commit(branch, files)),
  ];
  mkdirSync(dir, { recursive: true });
  await runCommand('git', ['init', '--initial-branch=main'], { dir });
  await runCommand('git', ['fast-import', '--quiet'], { dir, stdin: stream.join('') });
}

/** The peers read a work tree. */
export async function checkOut(dir: string, branch: string): Promise<void> {
  await runCommand('git', ['checkout', '--force', branch], { dir });
}

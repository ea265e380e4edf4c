import { tmpdir } from 'node:os';
import { run } from '../../process/run.ts';
import { attempt, ProvisoError } from '../../util/errors.ts';

const RENDERERS = { helm: ['version', '--short'], kustomize: ['version'] };

/** The version of each renderer that is on PATH. */
export async function rendererVersions(): Promise<Record<string, string>> {
  const versions = Object.entries(RENDERERS).map(async ([program, args]) => {
    const result = await attempt(run(program, args, { cwd: tmpdir(), env: { PATH: process.env.PATH } }));
    const version =
      result instanceof ProvisoError ? undefined : /\d+\.\d+\.\d+/.exec(result.stdout.toString())?.[0];
    return version ? [[program, version] as const] : [];
  });
  return Object.fromEntries((await Promise.all(versions)).flat());
}

import pLimit from 'p-limit';
import { attempt, ProvisoError } from '../util/errors.ts';
import { matchesAny } from '../util/globs.ts';
import { parseImage } from '../kube/image.ts';
import type { ImageAnswers } from '../model/observation.ts';
import { permitAmong } from '../remote/rules.ts';
import { digestAt } from './oci.ts';

const TIMEOUT_MILLISECONDS = 15_000;
const slots = pLimit(8);

/** Asks the listed registries, and no others, about these images. */
export async function askRegistries(
  images: Iterable<string>,
  registries: readonly string[],
): Promise<ImageAnswers> {
  const asked = [...new Set(images)].flatMap((image) => {
    const { name, tag = 'latest', digest } = parseImage(image);
    const [, host = 'docker.io', path = ''] =
      /^(?:([\w.-]*[.:][\w.:-]*|localhost)\/)?([a-z\d][\w.-]*(?:\/[a-z\d][\w.-]*)*)$/.exec(name) ?? [];
    if (path === '' || !matchesAny(registries, host)) return [];
    const reference = {
      url: `oci://${host}`,
      name: host === 'docker.io' && !path.includes('/') ? `library/${path}` : path,
      version: digest ?? tag,
    };
    return slots(async () => {
      const answer = await attempt(
        digestAt(reference, permitAmong(registries, host), AbortSignal.timeout(TIMEOUT_MILLISECONDS)),
      );
      return [
        image,
        answer instanceof ProvisoError ? { failure: answer.message } : { digest: answer },
      ] as const;
    });
  });
  return new Map(await Promise.all(asked));
}

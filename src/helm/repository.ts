import { FAILSAFE_SCHEMA, load } from 'js-yaml';
import * as z from 'zod';
import { unavailable } from '../remote/address.ts';
import { basicAuthorization, contentOf, downloadDeadline, request } from '../remote/download.ts';
import type { Permit } from '../remote/rules.ts';
import { LIMITS } from '../util/limits.ts';
import type { ChartReference } from './reference.ts';
import { chosenVersion } from './version.ts';

const indexSchema = z.object({ entries: z.record(z.string(), z.unknown()) });
const versionsSchema = z.array(z.object({ version: z.string(), urls: z.array(z.string()).catch([]) }));

/** A chart's archive from a Helm repository. Helm itself would follow the index and its redirects to any host. */
export async function pullArchive({ url, name, version }: ChartReference, permit: Permit): Promise<Buffer> {
  const signal = downloadDeadline();
  const get = async (address: URL, mostBytes?: number): Promise<Buffer> => {
    const headers = address.origin === new URL(url).origin ? basicAuthorization(url, permit) : {};
    return contentOf(await request(address.href, { permit, signal, headers, mostBytes }), permit);
  };
  const versions = versionsIn(
    (await get(new URL(`${url}/index.yaml`), LIMITS.chartIndexBytes)).toString(),
    name,
  );
  const chosen = chosenVersion(
    versions.map((one) => one.version),
    version,
  );
  const [written] = versions.find((one) => one.version === chosen)?.urls ?? [];
  const archive = written === undefined ? null : URL.parse(written, `${url}/`);
  if (!archive) throw unavailable("its repository's index gives no address for it");
  return get(archive);
}

function versionsIn(index: string, name: string): z.output<typeof versionsSchema> {
  let entries: Record<string, unknown>;
  try {
    ({ entries } = indexSchema.parse(load(partAbout(index, name), { schema: FAILSAFE_SCHEMA, json: true })));
  } catch {
    throw unavailable("its repository's `index.yaml` cannot be read");
  }
  const versions = versionsSchema.safeParse(entries[name]).data;
  if (!versions) throw unavailable('its repository has no chart of that name');
  return versions;
}

/** An index can be tens of megabytes. Where it is laid out as Helm writes it, only one chart's part is parsed. */
function partAbout(index: string, name: string): string {
  const start = index.indexOf(`\n  ${name}:\n  - `, index.search(/^entries:$/m));
  if (start < 0) return index;
  const next = /\n(?: {2})?[^\s#-]/g;
  next.lastIndex = start + 1;
  const part = index.slice(start, next.exec(index)?.index);
  return /: \*\w+$/m.test(part) ? index : `entries:${part}`;
}

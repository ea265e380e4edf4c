import { ProvisoError } from '../util/errors.ts';
import { isObject, type Json, listAt, objectAt, stringAt, valueAt } from '../util/json.ts';

const MOST_BYTES = 4 * 1024 * 1024;
const TIMEOUT_SECONDS = 15;

export interface Prometheus {
  url: string;
  token: string | undefined;
}

export interface Series {
  labels: Record<string, string>;
  /** A value that is not a finite number is null. */
  points: { at: string; value: number | null }[];
}

export async function askPrometheus(
  prometheus: Prometheus,
  route: 'query' | 'query_range',
  query: Record<string, string>,
): Promise<Series[]> {
  const search = new URLSearchParams({ ...query, timeout: `${TIMEOUT_SECONDS}s` }).toString();
  const chunks: Uint8Array[] = [];
  let [size, status] = [0, 0];
  let body: unknown;
  try {
    const response = await fetch(`${prometheus.url}/api/v1/${route}?${search}`, {
      headers: prometheus.token ? { authorization: `Bearer ${prometheus.token}` } : {},
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_SECONDS * 1000),
    });
    status = response.status;
    for await (const chunk of response.body ?? []) {
      if ((size += chunk.length) > MOST_BYTES) break;
      chunks.push(chunk);
    }
    body = JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    // The error is left out, because it would tell the agent the address of Prometheus.
  }
  if (size > MOST_BYTES)
    throw new ProvisoError('bad-request', 'the query gives too many series: use a narrower one');
  if (isObject(body) && body.status === 'success') return seriesIn(body.data);
  // The message from Prometheus is left out, because it may quote series of any namespace.
  if (status === 400 || status === 422)
    throw new ProvisoError(
      'bad-config',
      'Prometheus cannot run the configured query: ask a person to check it',
    );
  throw new ProvisoError('unavailable', `Prometheus ${status ? `answered ${status}` : 'did not answer'}`);
}

function seriesIn(data: Json | undefined): Series[] {
  const result = listAt(data, 'result');
  return (stringAt(data, 'resultType') === 'scalar' ? [{ value: result }] : result).map((series) => ({
    labels: Object.fromEntries(
      Object.keys(objectAt(series, 'metric') ?? {}).map((key) => [
        key,
        stringAt(series, 'metric', key) ?? '',
      ]),
    ),
    points: (valueAt(series, 'value') ? [listAt(series, 'value')] : listAt(series, 'values')).map((point) => {
      const value = Number(stringAt(point, 1));
      return {
        at: new Date(Number(valueAt(point, 0)) * 1000).toISOString(),
        value: Number.isFinite(value) ? value : null,
      };
    }),
  }));
}

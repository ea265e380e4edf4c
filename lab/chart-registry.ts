import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { type Context, Hono } from 'hono';
import { basicAuth } from 'hono/basic-auth';
import { create, WriteEntry } from 'tar';
import { type JsonObject, objectAt, stringAt } from '../src/util/json.ts';
import { parseYaml } from '../src/yaml/parse.ts';
import { listenOnLoopback, loopbackHostsOnly } from './github/loopback.ts';

const MANIFEST = 'application/vnd.oci.image.manifest.v1+json';
const CONFIG = 'application/vnd.cncf.helm.config.v1+json';
const CONTENT = 'application/vnd.cncf.helm.chart.content.v1.tar+gzip';

export interface ChartRegistry {
  repositoryUrl: string;
  ociUrl: string;
  /** Packs a chart's source. Its OCI tags are its version and `latest`. */
  publish: (files: Record<string, string | Uint8Array>) => Promise<void>;
  /** `GET /index.yaml` and so on, oldest first. */
  requests: string[];
  stop: () => Promise<void>;
}

/** A Helm repository and an OCI registry with the same charts, on one loopback port. */
export async function startChartRegistry({
  credentials,
}: { credentials?: { username: string; password: string } } = {}): Promise<ChartRegistry> {
  const listener = await listenOnLoopback();
  const requests: string[] = [];
  const blobs = new Map<string, Buffer>();
  const charts = new Map<string, { versions: Map<string, JsonObject>; tags: Map<string, string> }>();

  function store(mediaType: string, bytes: Buffer): { mediaType: string; digest: string; size: number } {
    const digest = `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
    blobs.set(digest, bytes);
    return { mediaType, digest, size: bytes.length };
  }

  function send(c: Context, digest: string, type = 'application/octet-stream'): Response {
    const bytes = blobs.get(digest);
    if (!bytes) return c.text('Not found', 404);
    const headers = {
      'content-type': type,
      'content-length': `${bytes.length}`,
      'docker-content-digest': digest,
    };
    return c.body(new Uint8Array(bytes), 200, headers);
  }

  async function publish(files: Record<string, string | Uint8Array>): Promise<void> {
    const metadata = objectAt(
      parseYaml(Buffer.from(files['Chart.yaml'] ?? '').toString(), 'Chart.yaml')[0]?.value,
    );
    const [name, version] = [stringAt(metadata, 'name'), stringAt(metadata, 'version')];
    if (!name || !version) throw new Error('A chart needs a Chart.yaml with a name and a version.');
    const content = store(CONTENT, await packChart(name, files));
    const config = store(CONFIG, Buffer.from(JSON.stringify(metadata)));
    const manifest = { schemaVersion: 2, mediaType: MANIFEST, config, layers: [content] };
    const { digest } = store(MANIFEST, Buffer.from(JSON.stringify(manifest)));
    const chart = charts.get(name) ?? { versions: new Map(), tags: new Map() };
    charts.set(name, chart);
    const hex = content.digest.replace('sha256:', '');
    chart.versions.set(version, {
      ...metadata,
      digest: hex,
      urls: [`archives/${hex}/${name}-${version}.tgz`],
    });
    // A tag cannot hold a plus sign.
    chart.tags.set(version.replace('+', '_'), digest).set('latest', digest);
  }

  const app = new Hono();
  app.use(loopbackHostsOnly, (c, next) => {
    requests.push(`${c.req.method} ${c.req.path}`);
    return next();
  });
  if (credentials) app.use(basicAuth({ ...credentials }));
  app.get('/index.yaml', (c) => {
    const entries = [...charts].map(([name, { versions }]) => [name, [...versions.values()]]);
    return c.json({ apiVersion: 'v1', entries: Object.fromEntries(entries) });
  });
  app.get('/archives/:hex/:file', (c) => send(c, `sha256:${c.req.param('hex')}`));
  app.get('/v2/', (c) => c.json({}));
  app.get('/v2/charts/:name/tags/list', (c) => {
    const name = c.req.param('name');
    const chart = charts.get(name);
    return chart ? c.json({ name: `charts/${name}`, tags: [...chart.tags.keys()] }) : c.notFound();
  });
  app.get('/v2/charts/:name/manifests/:reference', (c) => {
    const { name, reference } = c.req.param();
    return send(c, charts.get(name)?.tags.get(reference) ?? reference, MANIFEST);
  });
  app.get('/v2/charts/:name/blobs/:digest', (c) => send(c, c.req.param('digest')));
  listener.serve(app.fetch);

  const ociUrl = `${listener.url.replace('http:', 'oci:')}/charts`;
  return { repositoryUrl: listener.url, ociUrl, publish, requests, stop: listener.close };
}

export function packChart(name: string, files: Record<string, string | Uint8Array>): Promise<Buffer> {
  const packed = Object.entries(files).map(
    ([path, content]) =>
      new WriteEntry({ path: `${name}/${path}`, mode: 0o644, mtime: new Date(0) }, content),
  );
  return buffer(create({ gzip: true }, packed));
}

import type { CoreV1Api, CoreV1ApiReadNamespacedPodLogRequest, Middleware } from '@kubernetes/client-node';
import { isObject, numberAt, stringAt } from '../util/json.ts';
import type { Endpoint } from './kubeconfig.ts';
import { type ApiReply, noAnswer, TIMEOUT_SECONDS } from './transport.ts';

export type LogRequest = CoreV1ApiReadNamespacedPodLogRequest;

// The client is kept to this one read, so that every write still goes through `send`.
type LogReader = Pick<CoreV1Api, 'readNamespacedPodLog'>;

const readers = new WeakMap<Endpoint['config'], Promise<LogReader>>();

/** Gives a container's log, or the server's refusal. Only the app reads logs, so only it loads the whole client. */
export async function readPodLog({ config }: Endpoint, request: LogRequest): Promise<string | ApiReply> {
  const reader = readers.get(config) ?? readerFor(config);
  readers.set(config, reader);
  try {
    return await (await reader).readNamespacedPodLog(request);
  } catch (error) {
    const status = isObject(error) ? numberAt(error, 'code') : undefined;
    // The code of a time-out is a number too.
    if (!isObject(error) || status === undefined || status < 300) throw noAnswer(error);
    return { status, body: statusIn(stringAt(error, 'body') ?? ''), warnings: [] };
  }
}

async function readerFor(options: Endpoint['config']): Promise<LogReader> {
  const client = await import('@kubernetes/client-node');
  const config = new client.KubeConfig();
  config.loadFromOptions(options);
  const middleware: Middleware = {
    async pre(request) {
      request.setHeaderParam('User-Agent', 'proviso');
      request.setSignal(AbortSignal.timeout(TIMEOUT_SECONDS * 1000));
      return request;
    },
    async post(response) {
      // A log is text whatever it holds. A pod that has no node yet is answered with 204, and no type at all.
      response.headers['content-type'] = 'text/plain';
      return response;
    },
  };
  return new client.CoreV1Api(
    client.createConfiguration({
      baseServer: new client.ServerConfiguration(
        config.getCurrentCluster()?.server.replace(/\/$/, '') ?? '',
        {},
      ),
      authMethods: { default: config },
      promiseMiddleware: [middleware],
    }),
  );
}

function statusIn(text: string): ApiReply['body'] {
  try {
    const body: unknown = JSON.parse(text);
    return isObject(body) ? body : {};
  } catch {
    return { message: text.slice(0, 300) };
  }
}

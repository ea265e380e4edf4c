import { Agent, Pool, ProxyAgent, setGlobalDispatcher } from 'undici';
import { proxyFor, proxyIn } from './proxy.ts';

/** From here on every `fetch` of this process, a library's too, goes through the environment's proxy. */
export function sendFetchThroughProxy(): void {
  // A mistyped variable then fails here, with its name, and not later as a failed request.
  for (const name of ['HTTP_PROXY', 'HTTPS_PROXY'] as const) proxyIn(name);
  setGlobalDispatcher(
    new Agent({
      factory(origin, options) {
        const uri = proxyFor(origin);
        return uri === undefined ? new Pool(origin, options) : new ProxyAgent(uri);
      },
    }),
  );
}

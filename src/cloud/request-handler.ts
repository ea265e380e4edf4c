import { FetchHttpHandler } from '@smithy/fetch-http-handler';

/** Sends requests with `fetch`, because the SDK's own handler ignores the proxy settings. It follows no redirect. */
export const requestHandler = new FetchHttpHandler({
  // `fetch` adds the length itself, and would send it twice.
  requestInit: ({ headers: { 'content-length': _length, ...headers } }) => ({ headers, redirect: 'manual' }),
});

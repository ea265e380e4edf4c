import { FetchHttpHandler } from '@smithy/fetch-http-handler';

/** Through `fetch`, since the SDK's own handler knows no proxy. Like that one, it follows no redirect. */
export const requestHandler = new FetchHttpHandler({
  // `fetch` adds the length itself, and would send it twice.
  requestInit: ({ headers: { 'content-length': _length, ...headers } }) => ({ headers, redirect: 'manual' }),
});

// Importing nock slows every request of the process, so this is kept from the other helpers.
import nock from 'nock';

/** Fails the next such request. All others go through to the stand-in. */
export function failOnce(
  github,
  method,
  path,
  { status, headers = {}, takesEffect = false, meanwhile }: any,
) {
  return nock(github.api, { allowUnmocked: true })
    .intercept(path, method)
    .reply(async (request) => {
      if (takesEffect) {
        const kept = ['authorization', 'x-github-api-version'].map((name) => [
          name,
          request.headers.get(name) ?? '',
        ]);
        await fetch(request.url, { method, headers: Object.fromEntries(kept), body: await request.text() });
      }
      await meanwhile?.();
      return [status, { message: 'Try later' }, headers];
    });
}

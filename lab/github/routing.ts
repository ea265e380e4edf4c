import { tokenIn } from './accounts.ts';
import type { Hub } from './hub.ts';

type Handler = (request: Request) => Response | Promise<Response>;

const NAMED = /^(?:\/api\/v3)?(?:\/repos)?\/([^/]+\/[^/]+?)(?:\.git)?(?:\/|$)/;

/** Hands a request to the repository that it names, or else to the one whose token it holds, or else to the first. */
export function byRepository(first: Hub, routesOf: (hub: Hub) => { fetch: Handler }): Handler {
  const routes = new Map<string, { fetch: Handler }>();
  return (request) => {
    const { all } = first;
    const name = NAMED.exec(new URL(request.url).pathname)?.[1] ?? '';
    const named = all.find((hub) => hub.repository === name);
    const moved = named ? undefined : all.findLast((hub) => hub.formerNames.includes(name));
    if (moved)
      return Response.redirect(
        request.url.replace(name, moved.repository),
        request.method === 'GET' ? 301 : 307,
      );
    const token = tokenIn(request.headers.get('authorization') ?? undefined);
    const hub = named ?? all.find(({ accounts }) => accounts.accountOf(token)) ?? first;
    const key = `${hub.repositoryId} ${hub.repository}`;
    const own = routes.get(key) ?? routesOf(hub);
    routes.set(key, own);
    return own.fetch(request);
  };
}

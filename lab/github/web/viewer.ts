import type { Context } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { canWrite } from '../accounts.ts';
import { found } from '../errors.ts';
import type { Hub } from '../hub.ts';
import type { Account } from '../records.ts';

const COOKIE = 'stand_in_user';

/** There is no sign-in: whoever can reach the loopback port chooses who to be. */
export function viewerOf(hub: Hub, c: Context): Account {
  const { users, owner } = hub.accounts;
  return (
    users.find(({ login }) => login === getCookie(c, COOKIE)) ?? users.find(canWrite) ?? users[0] ?? owner
  );
}

export function switchViewer(hub: Hub, c: Context, login: string): void {
  found(
    hub.accounts.users.find((user) => user.login === login),
    `${login} is not a user`,
  );
  setCookie(c, COOKIE, login, { httpOnly: true, sameSite: 'Lax' });
}

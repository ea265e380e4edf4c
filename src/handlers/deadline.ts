import type { MiddlewareHandler } from 'hono';
import { cancellable, Cancelled, untilCancelled } from '../util/cancellation.ts';
import { requestSecondsIn } from '../util/limits.ts';

/** Cancels the work of an agent's request once its caller has gone. */
export const whileConnected: MiddlewareHandler = (context, next) => {
  const { signal: connection } = context.req.raw;
  const controller = new AbortController();
  const hangUp = (): void => controller.abort(new Cancelled('the caller has gone'));
  if (connection.aborted) hangUp();
  connection.addEventListener('abort', hangUp);
  return cancellable(controller.signal, next);
};

/** Cancels a call whose time is up. A wait that the caller has asked for is added to that time. */
export async function withDeadline<T>(waitSeconds: number, work: () => Promise<T>): Promise<T> {
  const seconds = requestSecondsIn(process.env) + waitSeconds;
  const controller = new AbortController();
  const late = `the request was not finished within the limit of ${seconds} s. Send it again, or split the change`;
  const timer = setTimeout(() => controller.abort(new Cancelled(late)), seconds * 1000);
  return cancellable(controller.signal, () => untilCancelled(work())).finally(() => clearTimeout(timer));
}

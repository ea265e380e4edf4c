import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

/** The wait for a controller ends here only if that hangs, so a slow machine cannot fail a scenario. */
const PATIENCE_MS = 180_000;
const QUIET_MS = 400;
const LONGEST_SILENCE_MS = 2000;

/** An Application is named after the namespace of its scenario. */
const namespaceOf = ({ kind, metadata }) =>
  kind === 'Application' ? metadata.name.replace(/-root$/, '') : String(metadata.namespace);

/** One watch for each collection, shared by all scenarios. Events go to the listeners of their namespace. */
export function watchCollections(api, paths: string[]) {
  const events = new EventEmitter().setMaxListeners(0);
  const stopped = new AbortController();
  for (const path of paths) {
    const follow = async () => {
      for await (const { type, object } of api.watch(path, stopped.signal))
        events.emit(namespaceOf(object), type, object);
    };
    // The server may end a watch that falls behind. A new one starts with every present object.
    void (async () => {
      while (!stopped.signal.aborted) await follow().catch(() => sleep(100));
    })();
  }

  /** Asks after each burst of events, until `lacks` names nothing more to wait for. */
  async function until(namespace: string, lacks: () => Promise<string | undefined>) {
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      const next = once(events, namespace, { signal: AbortSignal.timeout(LONGEST_SILENCE_MS) }).catch(
        () => {},
      );
      const lack = await lacks();
      if (lack === undefined) return;
      if (Date.now() > deadline) throw new Error(`Waited in vain in ${namespace}: ${lack}.`);
      await next;
      await sleep(QUIET_MS);
    }
  }
  return { events, until, stop: async () => stopped.abort() };
}

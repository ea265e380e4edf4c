import { createHmac } from 'node:crypto';

export interface Delivery {
  /** The `X-GitHub-Delivery` header, which a repeat keeps. */
  id: string;
  event: string;
  action: string | undefined;
  body: string;
}

export type Reorder = (deliveries: Delivery[]) => Delivery[];

const DELIVERY_TIMEOUT_MS = 10_000;

/** Carries webhooks to the app, or holds them so that a test can repeat, drop and shuffle them. */
export class Deliveries {
  url: string | undefined;
  readonly #secret: string;
  readonly #stopping = new AbortController();
  readonly #inFlight = new Set<Promise<void>>();
  #held: Delivery[] | undefined;

  constructor(secret: string) {
    this.#secret = secret;
  }

  /** In the background, and once: GitHub neither waits for a webhook nor retries one that fails. */
  send(delivery: Delivery): void {
    if (this.#held) this.#held.push(delivery);
    else void this.#track(this.#post(delivery));
  }

  hold(): void {
    this.#held ??= [];
  }

  release(reorder: Reorder = (deliveries) => deliveries): Promise<void> {
    const chosen = reorder(this.#held ?? []);
    this.#held = undefined;
    return this.#track(this.#postInTurn(chosen));
  }

  async settled(): Promise<void> {
    // Handling one delivery can cause the next.
    while (this.#inFlight.size > 0) await Promise.all(this.#inFlight);
  }

  stop(): void {
    this.#stopping.abort();
  }

  #track(work: Promise<void>): Promise<void> {
    const tracked: Promise<void> = work.finally(() => this.#inFlight.delete(tracked));
    this.#inFlight.add(tracked);
    return tracked;
  }

  async #postInTurn(deliveries: Delivery[]): Promise<void> {
    for (const delivery of deliveries) await this.#post(delivery);
  }

  async #post({ id, event, body }: Delivery): Promise<void> {
    if (this.url === undefined) return;
    await fetch(this.url, {
      method: 'POST',
      body,
      headers: {
        'Content-Type': 'application/json',
        'User-Agent': 'GitHub-Hookshot/stand-in',
        'X-GitHub-Event': event,
        'X-GitHub-Delivery': id,
        'X-Hub-Signature-256': `sha256=${createHmac('sha256', this.#secret).update(body).digest('hex')}`,
      },
      redirect: 'manual',
      signal: AbortSignal.any([this.#stopping.signal, AbortSignal.timeout(DELIVERY_TIMEOUT_MS)]),
    })
      .then((response) => response.arrayBuffer())
      .catch(() => undefined);
  }
}

import { type Channel, CHANNELS, type Delivery } from '../model/notification.ts';
import type { Boss } from './boss.ts';

const queueOf = (channel: Channel): string => `notify-${channel}`;
/** Each channel has a queue of its own, so that one that is down delays no other. */
export const OUTBOX_QUEUES = CHANNELS.map(queueOf);

const OPTIONS = {
  // The pauses double up to an hour, so the last try comes after about a day.
  retryLimit: 34,
  retryDelay: 1,
  retryBackoff: true,
  retryDelayMax: 3600,
  // A finished job keeps its id from being used again, for as long as a finished work item keeps its report.
  deleteAfterSeconds: 31 * 24 * 3600,
};

/** Notifications that are on their way, or were lately sent. */
export class Outbox {
  readonly #boss: Boss;

  constructor(boss: Boss) {
    this.#boss = boss;
  }

  /** Does nothing if a delivery with this id, which is 32 hex digits, was added before. */
  async add(channel: Channel, delivery: Delivery): Promise<void> {
    await this.#boss.send(queueOf(channel), delivery.id, delivery, { ...OPTIONS, id: delivery.id });
  }

  /** `send` returns whether it has arrived. */
  work(channel: Channel, send: (delivery: Delivery) => Promise<boolean>): Promise<void> {
    return this.#boss.work<Delivery>(queueOf(channel), { workers: 1 }, async (delivery) => {
      if (!(await send(delivery))) throw new Error('it was not delivered');
    });
  }
}

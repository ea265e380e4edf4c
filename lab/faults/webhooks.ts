import type { Dice } from './dice.ts';
import type { Weather } from './front.ts';
import { forward, type Message, startRelay } from './relay.ts';
import type { Tally } from './tally.ts';

const LONGEST_DELAY_MS = 90_000;

export interface WebhookOptions {
  dice: Dice;
  tally: Tally;
  weather: Weather;
  /** Where the next delivery goes. */
  destination: () => string;
}

/** Carries webhooks badly: one share is dropped, one repeated, and one so late that others overtake it. */
export function startWebhookRelay({
  dice,
  tally,
  weather,
  destination,
}: WebhookOptions): ReturnType<typeof startRelay> {
  const send = async (message: Message): Promise<unknown> => forward(destination(), message);
  const deliver = (message: Message): Promise<unknown> =>
    send(message).catch(() => tally.add('webhooks that found the app down'));
  const deliverLater = (message: Message): void =>
    void setTimeout(() => void deliver(message), dice.between(1000, LONGEST_DELAY_MS)).unref();

  return startRelay(async (message, response) => {
    response.end();
    tally.add('webhooks');
    if (weather.isOut || dice.chance(weather.failureRate)) return tally.add('webhooks dropped');
    if (dice.chance(weather.failureRate)) {
      tally.add('webhooks repeated');
      deliverLater(message);
    }
    if (dice.chance(weather.failureRate)) {
      tally.add('webhooks delayed');
      deliverLater(message);
    } else await deliver(message);
  });
}

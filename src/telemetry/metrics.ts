import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { within } from '../network/within.ts';

const READ_SECONDS = 3;
const SECONDS = [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];

/**
 * One app's metrics. Asking for a name again gives the same metric, so each is declared where it is counted.
 * Labels take values from a small fixed set: never a repository, an agent or anything that a client chose.
 */
export class Metrics {
  readonly registry = new Registry();

  counter<Label extends string>(name: string, help: string, labelNames: Label[] = []): Counter<Label> {
    return this.#once(name, (named) => new Counter({ ...named, help, labelNames }));
  }

  histogram<Label extends string>(
    name: string,
    help: string,
    labelNames: Label[] = [],
    buckets = SECONDS,
  ): Histogram<Label> {
    return this.#once(name, (named) => new Histogram({ ...named, help, labelNames, buckets }));
  }

  /** `read` sets the values at each scrape. If it fails or hangs they are absent, and the other metrics are still served. */
  gauge<Label extends string>(
    name: string,
    help: string,
    labelNames: Label[] = [],
    read?: (gauge: Gauge<Label>) => unknown,
  ): Gauge<Label> {
    async function collect(this: Gauge<Label>): Promise<void> {
      try {
        await within(READ_SECONDS, read?.(this));
      } catch {
        this.reset();
        if (labelNames.length === 0) this.remove();
      }
    }
    return this.#once(name, (named) => new Gauge({ ...named, help, labelNames, collect }));
  }

  #once<Metric>(name: string, make: (named: { name: string; registers: Registry[] }) => Metric): Metric {
    const named = { name: `proviso_${name}`, registers: [this.registry] };
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- a name is declared as one kind
    return (this.registry.getSingleMetric(named.name) as Metric | undefined) ?? make(named);
  }
}

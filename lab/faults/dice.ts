import { hash } from 'node:crypto';

/** Seeded chance. Each name has a sequence of its own, which other users of the seed cannot disturb. */
export class Dice {
  readonly #name: string;
  #throws = 0;

  constructor(name: string) {
    this.#name = name;
  }

  for(name: string): Dice {
    return new Dice(`${this.#name}/${name}`);
  }

  between(least: number, most: number): number {
    const fraction = hash('sha256', `${this.#name} ${this.#throws++}`, 'buffer').readUInt32BE() / 2 ** 32;
    return least + fraction * (most - least);
  }

  chance(probability: number): boolean {
    return this.between(0, 1) < probability;
  }

  pick<T>(choices: readonly T[]): T {
    const choice = choices[Math.floor(this.between(0, choices.length))];
    if (choice === undefined) throw new Error('There is nothing to pick from.');
    return choice;
  }
}

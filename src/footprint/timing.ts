import { type Calendar, DAYS, type Freeze, type Weekly } from '../model/calendar.ts';
import type { Facts } from '../model/facts.ts';
import { matchesAny } from '../util/globs.ts';
import { distinct } from '../util/words.ts';

type State = Pick<Facts['timing'], 'freezes' | 'peaks' | 'inWindow'>;
export type CalendarState = State & Pick<Facts['timing'], 'until' | 'opensAt' | 'calmAt'>;

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
/** A freeze that ends later than this has no end worth naming. */
const HORIZON = 3650 * DAY;
const MOST_STEPS = 60;
const formats = new Map<string, Intl.DateTimeFormat>();

/** Where an instant falls in the team's calendar. It is compared as the clock on the wall shows it, so daylight saving needs no rule. */
export function calendarAt(
  calendar: Calendar,
  environments: readonly (string | null)[],
  now: Date,
): CalendarState {
  const applies = (entry: Weekly | Freeze, environment: string | null): boolean =>
    !entry.environments || (environment !== null && matchesAny(entry.environments, environment));
  const own = <T extends Weekly | Freeze>(entries: T[]): T[] =>
    entries.filter((entry) => environments.some((environment) => applies(entry, environment)));
  const [freezes, peaks, windows] = [own(calendar.freezes), own(calendar.peaks), own(calendar.windows)];
  const zoneOf = (entry: Weekly | Freeze): string => entry.timeZone ?? calendar.timeZone;

  const stateAt = (instant: number): State => {
    const isOpen = (entry: Weekly): boolean => inWeekly(entry, wallClock(instant, zoneOf(entry)));
    // Each environment that has windows must be in one of its own.
    const fenced = environments
      .map((environment) => windows.filter((entry) => applies(entry, environment)))
      .filter(({ length }) => length > 0);
    return {
      freezes: distinct(
        freezes.filter((entry) => inFreeze(entry, wallClock(instant, zoneOf(entry)))).map(({ name }) => name),
      ),
      peaks: distinct(peaks.filter(isOpen).map(({ name, from, to }) => name ?? `${from} to ${to}`)),
      inWindow: fenced.length === 0 ? null : fenced.every((entries) => entries.some(isOpen)),
    };
  };
  const start = Math.floor(now.getTime() / MINUTE) * MINUTE;
  const nextChange = (from: number, part: (state: State) => unknown): number | undefined => {
    const edges = [...freezes, ...peaks, ...windows]
      .flatMap((entry) => edgesOf(entry, from).flatMap((wall) => instantsAround(wall, zoneOf(entry))))
      .filter((instant) => instant < start + HORIZON);
    return firstChange(from, edges, (instant) => JSON.stringify(part(stateAt(instant))));
  };
  const firstFree = (obstacles: (state: State) => boolean[]): number | undefined => {
    let instant: number | undefined = start;
    for (let step = 0; instant !== undefined && step < MOST_STEPS; step++) {
      const obstacle = obstacles(stateAt(instant)).indexOf(true);
      if (obstacle === -1) return instant === start ? undefined : instant;
      instant = nextChange(instant, (state) => obstacles(state)[obstacle]);
    }
    return undefined;
  };
  const closures = (state: State): boolean[] => [state.freezes.length > 0, state.inWindow === false];
  return {
    ...stateAt(start),
    until: timestamp(nextChange(start, (state) => state)),
    opensAt: timestamp(firstFree(closures)),
    calmAt: timestamp(firstFree((state) => [...closures(state), state.peaks.length > 0])),
  };
}

function timestamp(instant: number | undefined): string | null {
  return instant === undefined ? null : new Date(instant).toISOString();
}

/** The time in a zone, as the instant at which a clock in UTC would show it. */
function wallClock(instant: number, timeZone: string): number {
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  formats.set(timeZone, format);
  return Date.parse(`${format.format(instant).replace(' ', 'T')}Z`);
}

function minutesOf(time: string): number {
  return (Number(time.slice(0, 2)) * 60 + Number(time.slice(3))) * MINUTE;
}

/** One that ends before it starts runs past midnight, and belongs to the day on which it starts. */
function inWeekly({ days, from, to }: Weekly, wall: number): boolean {
  const length = (minutesOf(to) - minutesOf(from) + DAY) % DAY || DAY;
  const sinceStart = wall - minutesOf(from);
  const day = DAYS[(new Date(sinceStart).getUTCDay() + 6) % 7];
  return sinceStart % DAY < length && (!days || days.some((one) => one === day));
}

/** A last day without a time counts whole. */
function spanOf({ from, to }: Pick<Freeze, 'from' | 'to'>): [number, number] {
  const wall = (text: string): number => Date.parse(`${text.slice(0, 10)}T${text.slice(11) || '00:00'}Z`);
  return [wall(from), wall(to) + (to.length === 10 ? DAY : 0)];
}

function inFreeze(freeze: Freeze, wall: number): boolean {
  const [from, to] = spanOf(freeze);
  return from <= wall && wall < to;
}

function edgesOf(entry: Weekly | Freeze, start: number): number[] {
  if (entry.from.length > 5) return spanOf(entry);
  // Two weeks, since the clocks may skip this week's turn.
  const midnights = Array.from({ length: 17 }, (_, day) => start - (start % DAY) + (day - 1) * DAY);
  return midnights.flatMap((midnight) => [midnight + minutesOf(entry.from), midnight + minutesOf(entry.to)]);
}

/** On the day that the clocks change, a time may come twice or never, so it is tried under both offsets. */
function instantsAround(wall: number, timeZone: string): number[] {
  return [wall - DAY, wall + DAY]
    .map((near) => wall - (wallClock(near, timeZone) - near))
    .flatMap((instant) => [instant - MINUTE, instant]);
}

function firstChange(
  start: number,
  candidates: number[],
  stateAt: (instant: number) => string,
): number | undefined {
  const present = stateAt(start);
  let [same, differs] = [
    start,
    candidates
      .filter((instant) => instant > start)
      .toSorted((a, b) => a - b)
      .find((instant) => stateAt(instant) !== present),
  ];
  if (differs === undefined) return undefined;
  same = Math.max(same, ...candidates.filter((instant) => differs !== undefined && instant < differs));
  while (differs - same > MINUTE) {
    const middle: number = same + Math.floor((differs - same) / MINUTE / 2) * MINUTE;
    if (stateAt(middle) === present) same = middle;
    else differs = middle;
  }
  return differs;
}

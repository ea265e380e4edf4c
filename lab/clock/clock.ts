import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { preloadOption } from '../process/preload.ts';
import { Descendants } from '../process/descendants.ts';
import { followClock, real } from './follow.ts';

/** The jumps after something stirred, in order. */
const FIRST_JUMPS_MS = [250, 250, 250, 250, 1000, 1000, 2000];
// A timer fires late by one jump at most, and a queue's heartbeat must not.
const LONGEST_JUMP_MS = 5000;
const QUIET_JUMP_MS = 30_000;
const LOOK_AGAIN_MS = { least: 2, most: 20 };

export interface LabClock {
  /** Puts a Node program on this clock. */
  env: NodeJS.ProcessEnv;
  /** Puts a PostgreSQL database on it. Run it once, as a superuser, before anything calls `now()`. */
  sql: string;
  /** Says that something is under way, so that the next jumps are short. */
  stir: (how?: 'slightly') => void;
  /** Allows far longer jumps at times when no deadline is at stake. */
  hurryWhen: (isQuiet: () => boolean) => void;
  /** No jumps until `work` ends: for a wait on a program whose threads the clock cannot see. */
  hold: <T>(work: Promise<T>) => Promise<T>;
  stop: () => Promise<void>;
}

/**
 * Puts this process, for good, on a clock that runs at normal speed and jumps forward whenever none of
 * the programs that it started wants the processor. Work thus takes as long as it really does, and waiting is free.
 */
export function startClock(dir: string): LabClock {
  const file = join(dir, 'clock');
  writeFileSync(file, '');
  const afterJump = followClock(file);
  const descendants = new Descendants();
  const state = { ahead: 0, jumps: 0, holds: 0, stirs: 0, isRunning: true, isQuiet: (): boolean => false };
  const isIdle = (): boolean => state.holds === 0 && !descendants.isAnyRunning();

  async function run(): Promise<void> {
    for (let looks = 1; state.isRunning; looks++) {
      await real.sleep(Math.min(looks * LOOK_AGAIN_MS.least, LOOK_AGAIN_MS.most));
      const { stirs } = state;
      if (!isIdle()) continue;
      // A second look, after this process has taken in whatever the others sent it last.
      await real.sleep(1);
      if (state.stirs !== stirs || !isIdle()) continue;
      state.ahead += FIRST_JUMPS_MS[state.jumps++] ?? (state.isQuiet() ? QUIET_JUMP_MS : LONGEST_JUMP_MS);
      truncateSync(file, state.ahead);
      afterJump();
      looks = 0;
    }
  }
  const running = run();

  return {
    env: { LAB_CLOCK: file, NODE_OPTIONS: preloadOption('lab/clock/preload.ts', dir) },
    sql: ['now', 'clock_timestamp', 'statement_timestamp'].map((name) => shifted(name, file)).join(''),
    hurryWhen: (isQuiet) => void Object.assign(state, { isQuiet }),
    stir(how): void {
      state.stirs++;
      state.jumps = how === 'slightly' ? Math.min(state.jumps, FIRST_JUMPS_MS.length - 2) : 0;
    },
    hold<T>(work: Promise<T>): Promise<T> {
      state.holds++;
      return work.finally(() => state.holds--);
    },
    stop(): Promise<void> {
      state.isRunning = false;
      return running;
    },
  };
}

/** In `pg_catalog` itself, because pg-boss names that schema. */
function shifted(name: string, file: string): string {
  return `
    alter function pg_catalog.${name}() rename to real_${name};
    create function pg_catalog.${name}() returns timestamptz language plpgsql
      ${name === 'clock_timestamp' ? 'volatile' : 'stable'} as $$ begin
        return real_${name}() + (pg_stat_file('${file.replaceAll("'", "''")}')).size * interval '1 millisecond';
      end $$;`;
}

import { AsyncLocalStorage } from 'node:async_hooks';
import { type DestinationStream, type Logger, pino, stdTimeFunctions } from 'pino';
import { messageOf } from '../util/errors.ts';
import { redactValue } from '../redact/fields.ts';

type Fields = Record<string, string>;

const current = new AsyncLocalStorage<Fields>();

/** Every line that `work` logs, however deep and however late, carries these fields. */
export function withLogFields<T>(fields: Fields, work: () => T): T {
  return current.run(fields, work);
}

export function createLog(level: string, destination?: DestinationStream): Logger {
  return pino(
    {
      level,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      mixin: () => ({ ...current.getStore() }),
      serializers: {
        // Probot's errors hold the whole event, and Octokit's the whole request.
        err: (error: unknown) => (error instanceof Error && error.stack) || messageOf(error),
      },
      // The finished line is redacted, so that no field and no child logger gets round it.
      hooks: { streamWrite: (line) => `${JSON.stringify(redactValue(JSON.parse(line)))}\n` },
    },
    destination,
  );
}

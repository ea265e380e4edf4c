import { REDACTED } from './redact.ts';
import type { Report } from '../model/report.ts';

const ENV_PATH = /(?:\]\.env|\bvalues\.[^]*env(?:Vars)?)(?:$|[.[])/i;
const HOLDS_ENV = /env(?:Vars)?":[[{]/i;

/** A report as an agent gets it. It may know which env variables change, and not their values. */
export function withoutEnvValues(report: Report): Report {
  const shown = (path: string, value: string | null): string | null =>
    value !== null && (ENV_PATH.test(path) || HOLDS_ENV.test(value)) ? JSON.stringify(REDACTED) : value;
  const objects = report.facts.objects.map((object) => ({
    ...object,
    fields: object.fields.map(({ path, from, to }) => ({
      path,
      from: shown(path, from),
      to: shown(path, to),
    })),
  }));
  const drift = report.facts.drift.map((one) => ({ ...one, git: shown(one.path, one.git) }));
  return { ...report, facts: { ...report.facts, objects, drift } };
}

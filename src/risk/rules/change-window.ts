import { destroyed } from '../../model/fact-queries.ts';
import { describeTime, listed, quoted } from '../../util/words.ts';
import { escalation } from '../escalation.ts';
import { countedPods } from '../pod-limit.ts';
import type { SmallerStep } from '../replica-range.ts';
import type { Case, Rule } from '../rule.ts';
import { crossNamespace } from './cross-namespace.ts';

export const changeWindow: Rule = {
  name: 'change-window',
  kind: 'limit',
  yieldsToRollback: true,
  purpose: "The team's calendar says that this is a bad time.",
  check(judged) {
    const { facts, policy } = judged;
    const { timing, workloads } = facts;
    // Adding pods is what a peak calls for.
    const disturbs =
      workloads.some(
        (one) => one.pods.replaced === null || countedPods(one, facts, policy) > (one.pods.added ?? 0),
      ) ||
      destroyed(facts).length > 0 ||
      facts.terraform.some(({ destroys }) => destroys.length > 0);
    const causes = [
      ...(timing.freezes.length > 0 ? [`the freeze ${listed(timing.freezes.map(quoted))} is on`] : []),
      ...(timing.inWindow === false ? ['no allowed window is open'] : []),
      ...(timing.peaks.length > 0 && disturbs
        ? [`it disturbs pods during the peak ${listed(timing.peaks.map(quoted))}`]
        : []),
    ];
    if (causes.length === 0) return [];
    const next = disturbs ? timing.calmAt : timing.opensAt;
    const wait = next === null ? 'Wait for the calendar to allow it' : `Try again at ${describeTime(next)}`;
    return [
      { message: `Now is not a good time: ${listed(causes)}.`, remedy: `${wait}, or ${escalation(judged)}.` },
    ];
  },
};

/** The failing limits that a smaller step would fail too. */
function failingAtAnySize(judged: Case): Rule[] {
  return [crossNamespace, changeWindow].filter((rule) => rule.check(judged).length > 0);
}

export function allowsASize(judged: Case): boolean {
  return failingAtAnySize(judged).length === 0;
}

/** The smaller step as a remedy, or `otherwise` where there is none. */
export function smallerOr(judged: Case, step: SmallerStep | undefined, otherwise: string): SmallerStep {
  if (!step) return { remedy: otherwise };
  return allowsASize(judged) ? step : { remedy: sizeRemedy(judged, step.remedy) };
}

/** A remedy that names a size, unless that size would be refused anyway. */
export function sizeRemedy(judged: Case, remedy: string): string {
  const first = failingAtAnySize(judged);
  if (first.length === 0) return remedy;
  const names = listed(first.map(({ name }) => quoted(name)));
  return `Settle ${names} first, since another size would not be enough, or ${escalation(judged)}.`;
}

import { destroyed } from '../../model/facts.ts';
import { describeTime, listed, quoted } from '../../model/words.ts';
import { escalation } from '../replica-range.ts';
import type { Rule } from '../rule.ts';

export const changeWindow: Rule = {
  name: 'change-window',
  kind: 'limit',
  check({ actor, facts }) {
    const { timing, workloads } = facts;
    // Adding pods is what a peak calls for.
    const disturbs =
      workloads.some(({ pods }) => pods.replaced !== 0 || pods.removed !== 0) || destroyed(facts).length > 0;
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
      { message: `Now is not a good time: ${listed(causes)}.`, remedy: `${wait}, or ${escalation(actor)}.` },
    ];
  },
};

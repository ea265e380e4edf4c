import { describeTime, listed, quoted } from '../../model/words.ts';
import { ESCALATE } from '../replica-range.ts';
import type { Rule } from '../rule.ts';

export const changeWindow: Rule = {
  name: 'change-window',
  kind: 'limit',
  check({ facts: { timing, workloads, objects } }) {
    // Adding pods is what a peak calls for.
    const disturbs =
      workloads.some(({ pods }) => pods.replaced !== 0 || pods.removed !== 0) ||
      objects.some(({ action }) => action === 'delete');
    const causes = [
      ...(timing.freezes.length > 0 ? [`the freeze ${listed(timing.freezes.map(quoted))} is on`] : []),
      ...(timing.inWindow === false ? ['no allowed window is open'] : []),
      ...(timing.peaks.length > 0 && disturbs
        ? [`it disturbs pods during the peak ${listed(timing.peaks.map(quoted))}`]
        : []),
    ];
    if (causes.length === 0) return [];
    const wait =
      timing.until === null
        ? 'Wait'
        : `Try again after ${describeTime(timing.until)}, when the calendar next changes`;
    return [{ message: `Now is not a good time: ${listed(causes)}.`, remedy: `${wait}, or ${ESCALATE}.` }];
  },
};

import * as z from 'zod';
import { previewIn } from './submit-change.ts';
import { previewAlert } from './runbooks/runbooks.ts';
import { reportSchema } from '../model/report.ts';
import { mayPropose } from './offers.ts';
import { defineTool, ok } from './tool.ts';
import { asInProposeChange, askSchema, askedFor } from './inputs.ts';

export const previewChange = defineTool({
  name: 'preview_change',
  description:
    'Measures and judges a change, and writes nothing. Each failing rule comes with a remedy. Use it before propose_change.',
  class: 'plan',
  risk: 'low',
  isUnaudited: true,
  listed: (keys, session) => (session && !mayPropose(session) ? keys : asInProposeChange(keys)),
  input: askSchema,
  output: z.object({ report: reportSchema }),
  async run(input, session) {
    const asked = askedFor(input, session);
    return ok({
      report:
        'alert' in asked ? await previewAlert(session, asked) : (await previewIn(session, asked)).report,
    });
  },
});

import { eventually } from './github.ts';

/** Plays the CI job of a proposal by hand, with tokens that the stand-in's issuer really signs. */
export function jobOf(lab, app, run) {
  async function post(route, body = {}, claims = {}, audience = app.settings.publicUrl) {
    const token = await lab.github.actions.oidcToken(run, audience, claims);
    return app.send(`POST /v1/jobs/${run.inputs.id}/${route}`, body, { authorization: `Bearer ${token}` });
  }
  return { run, post };
}

export function passingResult({ base, head, facts }) {
  const objects = facts.objects.map((object) => ({ ...object, dryRun: 'passed' }));
  return {
    outcome: 'measured',
    base,
    head,
    facts: { ...facts, basis: 'dry-run', objects, measuredAt: new Date().toISOString() },
  };
}

/** Does something that should start a job, and gives that job once the app knows its run. */
export async function nextJob(lab, app, cause) {
  const { runs } = lab.github.actions;
  const before = runs.length;
  const result = await cause();
  const job = await eventually(async () => {
    const started = jobOf(lab, app, runs[before]);
    const { status, body } = await started.post('claim');
    if (status !== 200) throw new Error(body.detail);
    return { ...started, claim: body };
  });
  return { ...job, result };
}

/** Proposes, and plays the CI job until the check passes. */
export async function passedProposal(lab, app, intent, key?) {
  const job = await nextJob(lab, app, () => app.propose(intent, key));
  await job.post('result', passingResult(job.result.body.report));
  const { id } = job.result.body;
  const { number } = (await app.send(`GET /v1/proposals/${id}`)).body.pullRequest;
  await lab.person.checkBecomes(number, 'success');
  return { id, number };
}

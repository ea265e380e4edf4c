import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { namespacedKeys, ROLLING_WORKLOAD } from '../../intent/action.ts';
import type { Intent } from '../../intent/intent.ts';
import { withLabels } from '../../intent/runbook.ts';
import type { Alert } from '../../model/alert.ts';
import { ProvisoError } from '../../util/errors.ts';
import { pathName } from '../../kube/object.ts';
import type { Precondition, Runbook } from '../../model/runbook.ts';
import { Refusal } from '../../model/verdict.ts';
import { describeDuration, describeTime, quoted } from '../../util/words.ts';
import { podTemplateOf } from '../../kube/workload.ts';
import { clusterAmbiguity, layoutOf } from '../../flows/base.ts';
import { Finder } from '../../flows/propose/find-object.ts';
import { assertMayReach, type Session } from '../../app/callers/session.ts';

const workloadSchema = z.object(namespacedKeys);
type Workload = z.output<typeof workloadSchema>;

export interface PreconditionResult {
  holds: boolean;
  text: string;
  /** Something did not answer, so the same alert may fare better later. */
  mayPassLater: boolean;
}

/** `holds` is undefined where it cannot be told. */
type Observation = { holds: boolean | undefined; found: string; mayPassLater?: boolean };
type Check = (session: Session, workload: Workload, since: Date) => Promise<Observation>;

const unknown = (found: string): Observation => ({ holds: undefined, found });

const CHECKS: Record<Precondition['check'], Check> = {
  async deployed({ base, agent, access }, workload, since) {
    const { unit, object } = await new Finder(base.layout, agent).object(workload, ROLLING_WORKLOAD);
    if (access.basis === 'git') return unknown('Proviso has no access to the cluster');
    const ambiguity = clusterAmbiguity(unit.target, await base.layout.targets());
    if (ambiguity) return unknown(ambiguity);
    const cluster = await access.open(unit.target.context);
    const live = await cluster.live(object);
    if (!live) return { holds: false, found: 'it is not in the cluster' };
    const [latest] = await cluster.revisions(live);
    if (!latest?.startedAt) return unknown('the cluster does not say when its present revision began');
    return {
      holds: new Date(latest.startedAt) >= since,
      found: `revision ${latest.number} began at ${describeTime(latest.startedAt)}`,
    };
  },

  async merged({ base, agent }, workload, since) {
    const now = await new Finder(base.layout, agent).object(workload, ROLLING_WORKLOAD);
    const commit = await base.repository.asOf(base.commit, since);
    if (!commit) return unknown('the history in Git does not go back that far');
    const { layout } = await layoutOf(base, commit.tree);
    const then = await new Finder(layout, agent).object(workload, ROLLING_WORKLOAD);
    const holds = !isDeepStrictEqual(podTemplateOf(then.object), podTemplateOf(now.object));
    return {
      holds,
      found: `its pod template in Git ${holds ? 'differs from' : 'is the same as'} that of commit ${quoted(commit.sha.slice(0, 7))}`,
    };
  },
};

/** What each precondition finds. One that cannot be checked does not hold. */
export async function findingsOf(
  session: Session,
  runbook: Runbook,
  alert: Alert,
  { changes }: Intent,
): Promise<PreconditionResult[]> {
  const findings: PreconditionResult[] = [];
  for (const { check, within, ...named } of runbook.preconditions) {
    const first = changes.find((change) => change.action.startsWith('k8s.') && 'name' in change);
    const own = withLabels(named, runbook, alert);
    const workload = workloadSchema.safeParse(
      named.name === undefined ? Object.assign({}, first, own) : own,
    ).data;
    if (workload) assertMayReach(session, 'namespaces', workload.namespace);
    const observed = workload
      ? await CHECKS[check](session, workload, new Date(Date.now() - within * 1000)).catch(failedObservation)
      : unknown('it has no valid `namespace` and `name`');
    const verdict =
      observed.holds === undefined ? 'cannot be checked' : observed.holds ? 'holds' : 'does not hold';
    const claim = `${workload ? quoted(pathName(workload)) : 'the workload'} was ${check} in the last ${describeDuration(within)}`;
    findings.push({
      holds: observed.holds === true,
      text: `The precondition that ${claim} ${verdict}: ${observed.found.replace(/\.$/, '')}.`,
      mayPassLater: observed.mayPassLater ?? false,
    });
  }
  return findings;
}

function failedObservation(error: unknown): Observation {
  if (error instanceof Refusal && error.rule !== 'out-of-scope') return unknown(error.message);
  if (!(error instanceof ProvisoError)) throw error;
  return { ...unknown(error.message), mayPassLater: /unavailable|git-failed/.test(error.code) };
}

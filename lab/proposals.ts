export interface DemoProposal {
  title: string;
  rationale: string;
  changes: Record<string, string | number | object>[];
}

function rollBack(namespace: string, name: string, rationale: string): DemoProposal {
  const changes = [{ action: 'k8s.rollout_undo', namespace, name }];
  return { title: `Roll back ${namespace}/${name}`, rationale, changes };
}

function scalePayments(replicas: number | undefined, rationale: string): DemoProposal {
  const change = { action: 'k8s.scale', namespace: 'demo', name: 'payment-service' };
  if (replicas === undefined) return { title: 'Scale demo/payment-service', rationale, changes: [change] };
  return {
    title: `Scale demo/payment-service to ${replicas}`,
    rationale,
    changes: [{ ...change, replicas }],
  };
}

/** The intents that the demo's agent sends, in order. */
export const PROPOSALS = {
  rollBackPayments: rollBack('demo', 'payment-service', 'Declines rose after the release of 1.9.0.'),
  rollBackSingleton: rollBack('demo', 'user-service', 'Sign-ins have been slow since 2.1.1.'),
  rollBackUnknown: rollBack('demo', 'typo-service', 'It has been failing since its last release.'),
  rollBackProtected: rollBack('kube-system', 'coredns', 'Name lookups are timing out.'),
  scaleToFour: scalePayments(4, 'Checkout traffic has doubled.'),
  scaleToSixty: scalePayments(60, 'The queue is growing, so more must be better.'),
  scaleToZero: scalePayments(0, 'No pods, no errors.'),
  scaleWithoutCount: scalePayments(undefined, 'It needs more capacity.'),
  addQueue: {
    title: 'Add a queue for refunds',
    rationale: 'Refunds hold up payments in the shared queue.',
    changes: [
      {
        action: 'terraform.set_vars',
        workspace: 'queues',
        vars: { queues: { refunds: { retention_days: 4 } } },
      },
    ],
  },
} satisfies Record<string, DemoProposal>;

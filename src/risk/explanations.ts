/** Why each rule exists, for `/proviso explain`. */
export const EXPLANATIONS: Record<string, string> = {
  'protected-namespace':
    'The cluster and its controllers live in these namespaces, so a mistake there can take away the means to repair it.',
  'out-of-scope':
    'An agent may do only what its entry in the configuration lists, and nobody may leave the allowed namespaces unasked.',
  'cluster-scoped': 'An object outside any namespace can affect all of them.',
  'facts-unavailable': 'What could not be measured never passes.',
  'cannot-edit': 'Proviso writes only edits that it can prove by rendering them.',
  'unintended-effect':
    'The only edits that give the wanted object would also change something that was not asked for.',
  'no-effect': 'A commit that changes nothing that is deployed would only look like a fix.',
  'dry-run-rejected':
    'The API server refused the very request that the controller will send, so the sync would fail after the merge.',
  quota: 'The server accepts a workload whose pods it will refuse, and the rollout then stalls in silence.',
  'missing-reference': 'A pod that needs something that does not exist never starts.',
  'scale-to-zero': 'No pods is an outage, however the change is worded.',
  singleton: 'With one pod there is nothing to fall back on while it is replaced.',
  'max-affected-pods':
    'Replacing two pods and replacing sixty are the same sentence and a different decision.',
  'autoscaler-conflict': 'Each sync would reset the count, and the autoscaler would move it back.',
  'cross-namespace':
    'A change to several namespaces reaches several teams, and cannot be undone for one alone.',
  budget: 'The estimated monthly cost of one change is limited.',
  'change-window': "The team's calendar says that this is a bad time.",
  pace: 'Small steps on one workload add up, so a limit cannot be passed by splitting a change. An undo does not count.',
  'approval-required': 'L3 needs one approval and L4 two. So does anything that Proviso could not tell.',
  rejected: 'An approver said no.',
};

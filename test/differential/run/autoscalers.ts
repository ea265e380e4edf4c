const POLICIES = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies';
const BINDINGS = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings';
const HELD = 'autoscalers-held';

/** Has the API server refuse to scale anything in a namespace with the label `HELD`. */
export async function allowHoldingAutoscalers(api) {
  const resources = ['deployments/scale', 'statefulsets/scale'];
  const matchConstraints = {
    namespaceSelector: { matchLabels: { [HELD]: 'true' } },
    resourceRules: [{ apiGroups: ['apps'], apiVersions: ['v1'], operations: ['UPDATE'], resources }],
  };
  const metadata = { name: HELD };
  await api.create(POLICIES, {
    metadata,
    spec: { matchConstraints, validations: [{ expression: 'false' }] },
  });
  await api.create(BINDINGS, { metadata, spec: { policyName: HELD, validationActions: ['Deny'] } });
}

/**
 * An autoscaler races with the sync, and the most pods move if it acts last. Holding it until the sync's rollout has
 * finished makes that the order every time.
 */
export function holdAutoscalers(api, namespace: string, isHeld: boolean) {
  return api.patch(`/api/v1/namespaces/${namespace}`, { metadata: { labels: { [HELD]: String(isHeld) } } });
}

# Gives the CI identity its rights. Without the policy of 1-guard.yaml they are real writes:
# apply this file last, as ./install does, and delete it first.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: proviso-ci
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: { proviso/aggregate-to-read: 'true' }
    - matchLabels: { proviso/aggregate-to-dry-run: 'true' }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: proviso-ci
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: proviso-ci }
subjects:
  - { kind: ServiceAccount, name: proviso-ci, namespace: proviso }

# Optional: lets the app read the cluster, so that an agent's first answer already holds live facts.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: proviso-app
  namespace: proviso
---
# What agents diagnose with, beyond what a measurement reads. The CI job does not get it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: proviso-observe
  labels:
    proviso/aggregate-to-observe: 'true'
rules:
  - apiGroups: ['']
    resources: [events]
    verbs: [list]
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
---
# Bound to no one. In each namespace whose logs agents may read:
#   kubectl create rolebinding proviso-logs --clusterrole proviso-logs --serviceaccount proviso:proviso-app -n NAMESPACE
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: proviso-logs
rules:
  - apiGroups: ['']
    resources: [pods/log]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: proviso-app
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: { proviso/aggregate-to-read: 'true' }
    - matchLabels: { proviso/aggregate-to-observe: 'true' }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: proviso-app
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: proviso-app }
subjects:
  - { kind: ServiceAccount, name: proviso-app, namespace: proviso }

# Optional: lets the app read the cluster, so that an agent's first answer already holds live facts.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: proviso-app
  namespace: proviso
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: proviso-app
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: { proviso/aggregate-to-read: 'true' }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: proviso-app
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: proviso-app }
subjects:
  - { kind: ServiceAccount, name: proviso-app, namespace: proviso }

# Kubernetes has no "dry-run" verb: a dry-run needs the same rights as the write that it imitates.
# This policy takes the real writes away again, so it must be in force before 3-ci.yaml grants them.
# ./install sees to that. Needs Kubernetes 1.30 or later.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: proviso-dry-run-only
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ['*']
        apiVersions: ['*']
        operations: ['*']
        resources: ['*/*'] # every resource and every subresource
  matchConditions:
    - name: proviso-identities
      expression: >-
        request.userInfo.username in
        ['system:serviceaccount:proviso:proviso-ci', 'system:serviceaccount:proviso:proviso-app']
  validations:
    - expression: has(request.dryRun) && request.dryRun
      reason: Forbidden
      message: Proviso may only dry-run. Changes reach the cluster through a merged pull request.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: proviso-dry-run-only
spec:
  policyName: proviso-dry-run-only
  validationActions: [Deny]
---
apiVersion: v1
kind: Namespace
metadata:
  name: proviso
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: proviso-ci
  namespace: proviso
automountServiceAccountToken: false
---
# The one write that is granted early. It is harmless, and its denial proves that the policy is in force.
apiVersion: v1
kind: ConfigMap
metadata:
  name: proviso-write-probe
  namespace: proviso
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: proviso-write-probe
  namespace: proviso
rules:
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [proviso-write-probe]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: proviso-write-probe
  namespace: proviso
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: proviso-write-probe }
subjects:
  - { kind: ServiceAccount, name: proviso-ci, namespace: proviso }

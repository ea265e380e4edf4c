apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "proviso.metadata" . | nindent 2 }}
spec:
  # Not minAvailable, with which a single replica would block the drain of its node for ever.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "proviso.selector" . | nindent 6 }}

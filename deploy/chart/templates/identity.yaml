{{- $access := .Values.clusterAccess }}
{{- if not .Values.serviceAccount.existingName }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "proviso.metadata" . | nindent 2 }}
  annotations: {{- toYaml .Values.serviceAccount.annotations | nindent 4 }}
automountServiceAccountToken: false
{{- end }}
{{- if and $access.enabled $access.clusterRole }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "proviso.name" . }}:{{ .Release.Namespace }}:read
  labels: {{- include "proviso.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $access.clusterRole }} }
{{ include "proviso.subjects" . }}
{{- end }}
{{- range $access.logNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "proviso.name" $ }}:{{ $.Release.Namespace }}:logs
  namespace: {{ quote . }}
  labels: {{- include "proviso.labels" $ | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: proviso-logs }
{{ include "proviso.subjects" $ }}
{{- end }}

{{- with .Values.serviceMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- merge (include "proviso.metadata" $ | fromYaml) (dict "labels" .labels) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "proviso.selector" $ | nindent 6 }}
  endpoints:
    - port: http
      {{- with .tokenSecret }}
      authorization:
        credentials: { name: {{ quote . }}, key: PROVISO_METRICS_TOKEN }
      {{- end }}
{{- end }}
{{- end }}

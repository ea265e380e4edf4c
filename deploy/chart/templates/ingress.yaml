{{- if .Values.ingress.enabled }}
{{- $host := (urlParse .Values.publicUrl).hostname | lower }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "proviso.metadata" . | nindent 2 }}
  annotations: {{- toYaml .Values.ingress.annotations | nindent 4 }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - { hosts: [{{ quote $host }}], secretName: {{ quote . }} }
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          {{- range list "/api/github/webhooks" "/v1" "/mcp" "/openapi.json" "/healthz" "/readyz" }}
          - path: {{ . }}
            {{- /* ingress-nginx refuses a dot in a path of any other type. */}}
            pathType: {{ contains "." . | ternary "ImplementationSpecific" "Prefix" }}
            backend:
              service: { name: {{ include "proviso.name" $ }}, port: { name: http } }
          {{- end }}
{{- end }}

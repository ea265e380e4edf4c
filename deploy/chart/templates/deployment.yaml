{{- $values := .Values -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "proviso.metadata" . | nindent 2 }}
spec:
  replicas: {{ $values.replicas }}
  {{- if $values.persistence.enabled }}
  # The embedded store admits one process.
  strategy: { type: Recreate }
  {{- else }}
  strategy: { type: RollingUpdate, rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } }
  {{- end }}
  selector:
    matchLabels: {{- include "proviso.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "proviso.labels" . | fromYaml) $values.podLabels | toYaml | nindent 8 }}
      annotations: {{- toYaml $values.podAnnotations | nindent 8 }}
    spec:
      serviceAccountName: {{ include "proviso.serviceAccount" . }}
      automountServiceAccountToken: {{ $values.clusterAccess.enabled }}
      enableServiceLinks: false
      # The app ends itself at most 15 s after the two.
      terminationGracePeriodSeconds: {{ add $values.drain.delaySeconds $values.drain.timeoutSeconds 20 }}
      {{- $restricted := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") "fsGroupChangePolicy" "OnRootMismatch" }}
      securityContext: {{- merge (deepCopy $values.podSecurityContext) $restricted | toYaml | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "proviso.selector" . | nindent 14 }}
      containers:
        - name: proviso
          image: {{ include "proviso.image" . | quote }}
          imagePullPolicy: {{ $values.image.pullPolicy }}
          args: [serve]
          ports:
            - { name: http, containerPort: 3000 }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          env:
            - { name: HOST, value: 0.0.0.0 }
            - { name: PORT, value: '3000' }
            - { name: PROVISO_PUBLIC_URL, value: {{ quote $values.publicUrl }} }
            - { name: PROVISO_DATA_DIR, value: /data }
            - { name: PROVISO_IN_CLUSTER, value: {{ quote $values.clusterAccess.enabled }} }
            - { name: PROVISO_DRAIN_DELAY, value: {{ $values.drain.delaySeconds }}s }
            - { name: PROVISO_DRAIN_TIMEOUT, value: {{ $values.drain.timeoutSeconds }}s }
            - { name: PRIVATE_KEY_PATH, value: /etc/proviso/github/private-key }
            {{- with $values.github }}
            - name: APP_ID
              valueFrom:
                secretKeyRef: { name: {{ quote .existingSecret }}, key: {{ quote .keys.appId }} }
            - name: WEBHOOK_SECRET
              valueFrom:
                secretKeyRef: { name: {{ quote .existingSecret }}, key: {{ quote .keys.webhookSecret }} }
            {{- end }}
            {{- with $values.database.existingSecret }}
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: { name: {{ quote . }}, key: {{ quote $values.database.key }} }
            {{- end }}
            {{- if $values.privateCa.existingConfigMap }}
            - { name: NODE_EXTRA_CA_CERTS, value: /etc/proviso/ca/ca.crt }
            {{- end }}
            {{- range $name, $value := $values.settings }}
            {{- /* Through JSON, or a large number would be printed as 1e+06. */}}
            - { name: {{ quote $name }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }} }
            {{- end }}
          {{- with $values.settingsFromSecrets }}
          envFrom:
            {{- range . }}
            - secretRef: { name: {{ quote . }} }
            {{- end }}
          {{- end }}
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # Patient, since parsing a very large file holds the process for seconds.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 6
          resources: {{- toYaml $values.resources | nindent 12 }}
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
            - { name: github, mountPath: /etc/proviso/github, readOnly: true }
            {{- if $values.privateCa.existingConfigMap }}
            - { name: ca, mountPath: /etc/proviso/ca, readOnly: true }
            {{- end }}
      volumes:
        - name: data
          {{- if $values.persistence.enabled }}
          persistentVolumeClaim:
            claimName: {{ $values.persistence.existingClaim | default (include "proviso.name" .) | quote }}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - { name: tmp, emptyDir: {} }
        - name: github
          secret:
            secretName: {{ quote $values.github.existingSecret }}
            items: [{ key: {{ quote $values.github.keys.privateKey }}, path: private-key }]
        {{- with $values.privateCa.existingConfigMap }}
        - name: ca
          configMap:
            name: {{ quote . }}
            items: [{ key: {{ quote $values.privateCa.key }}, path: ca.crt }]
        {{- end }}

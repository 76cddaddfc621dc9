{{- if include "veneer.publishes" . }}
{{- $publisher := list . "publisher" }}
{{- $values := .Values.publisher }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "veneer.metadata" $publisher | nindent 2 }}
spec:
  # One is enough, as clusters go on with the last reading. Each write is whole, so a rollout may run two.
  replicas: 1
  revisionHistoryLimit: 3
  selector:
    matchLabels:
      {{- include "veneer.selector" $publisher | nindent 6 }}
  template:
    metadata:
      {{- include "veneer.podMetadata" $publisher | nindent 6 }}
    spec:
      {{- include "veneer.pod" (append $publisher $values) | nindent 6 }}
      {{- include "veneer.placement" $publisher | nindent 6 }}
      # It never calls Kubernetes. IRSA and Pod Identity mount tokens of their own.
      automountServiceAccountToken: false
      containers:
        - name: publisher
          {{- include "veneer.container" . | nindent 10 }}
          command: [veneer, publish]
          args:
            - --config=/etc/veneer/config.yaml
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - {{ .Values.config.commitments.url | quote }}
          env:
            # Cost Explorer charges for each answer, so they are kept where a restart finds them.
            - {name: XDG_CACHE_HOME, value: /tmp}
            {{- with $values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            {{- toYaml $values.resources | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/veneer, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- with $values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "veneer.component" (list . "config") }}}
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 16Mi}
        {{- with $values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}

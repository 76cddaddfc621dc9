{{- if .Values.reconciler.enabled }}
{{- $reconciler := list . "reconciler" }}
{{- $values := .Values.reconciler }}
{{- $metrics := (.Values.config).metricsBindAddress | default ":8080" }}
{{- $health := (.Values.config).healthProbeBindAddress | default ":8081" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "veneer.metadata" $reconciler | nindent 2 }}
spec:
  replicas: {{ $values.replicas }}
  revisionHistoryLimit: 3
  selector:
    matchLabels:
      {{- include "veneer.selector" $reconciler | nindent 6 }}
  template:
    metadata:
      {{- include "veneer.podMetadata" $reconciler | nindent 6 }}
    spec:
      {{- include "veneer.pod" (append $reconciler $values) | nindent 6 }}
      {{- include "veneer.placement" $reconciler | nindent 6 }}
      containers:
        - name: reconciler
          {{- include "veneer.container" . | nindent 10 }}
          command: [veneer, reconciler]
          args:
            - --config=/etc/veneer/config.yaml
            # Even with one replica: a rollout briefly runs two.
            - --leader-elect
            - --metrics-bind-address={{ $metrics }}
            - --health-probe-bind-address={{ $health }}
          env:
            # Cost Explorer charges for each answer, so they are kept where a restart finds them.
            - {name: XDG_CACHE_HOME, value: /tmp}
            {{- with $values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: {{ splitList ":" $metrics | last }}}
            - {name: health, containerPort: {{ splitList ":" $health | last }}}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            {{- toYaml $values.resources | nindent 12 }}
          volumeMounts:
            {{- include "veneer.readerMounts" . | nindent 12 }}
            {{- with $values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        {{- include "veneer.readerVolumes" . | nindent 8 }}
        {{- with $values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- if $values.podDisruptionBudget }}
---
{{ include "veneer.disruptionBudget" $reconciler }}
{{- end }}
{{- end }}

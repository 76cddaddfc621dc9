{{- define "veneer.certsContainer" -}}
{{- $name := include "veneer.component" (list . "webhook") -}}
{{ include "veneer.container" . }}
args:
  - --config=/etc/veneer/config.yaml
  - --namespace={{ .Release.Namespace }}
  - --secret={{ include "veneer.component" (list . "ca") }}
  - --service={{ $name }}
  - --hooks={{ $name }}
  - --dir=/etc/webhook-tls
  - --lifetime={{ .Values.tls.lifetime }}
  - --ca-lifetime={{ .Values.tls.caLifetime }}
  - --interval={{ .Values.tls.selfIssued.interval }}
resources:
  {{- toYaml .Values.tls.selfIssued.resources | nindent 2 }}
volumeMounts:
  - {name: config, mountPath: /etc/veneer, readOnly: true}
  - {name: tls, mountPath: /etc/webhook-tls}
  - {name: account, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
{{- end }}

{{- if .Values.webhook.enabled }}
{{- $webhook := list . "webhook" }}
{{- $values := .Values.webhook }}
{{- $selfIssued := eq .Values.tls.mode "self-issued" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "veneer.metadata" $webhook | nindent 2 }}
spec:
  replicas: {{ $values.replicas }}
  revisionHistoryLimit: 3
  strategy:
    {{- if $values.hostNetwork }}
    # A node has the port only once, so a surge could wait forever for a spare node.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels:
      {{- include "veneer.selector" $webhook | nindent 6 }}
  template:
    metadata:
      {{- include "veneer.podMetadata" $webhook | nindent 6 }}
    spec:
      {{- include "veneer.pod" (append $webhook $values) | nindent 6 }}
      {{- include "veneer.placement" $webhook | nindent 6 }}
      # The container that faces the network doesn't get this account's token.
      automountServiceAccountToken: false
      {{- if $values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- if $selfIssued }}
      initContainers:
        - name: issue-certs
          command: [veneer-certs, --once]
          {{- include "veneer.certsContainer" . | nindent 10 }}
      {{- end }}
      containers:
        - name: webhook
          {{- include "veneer.container" . | nindent 10 }}
          command: [veneer-webhook]
          args:
            - --config=/etc/veneer/config.yaml
            - --bind=:{{ $values.port }}
            - --metrics-bind-address=:{{ $values.metricsPort }}
            - --tls-cert=/etc/webhook-tls/tls.crt
            - --tls-key=/etc/webhook-tls/tls.key
            {{- if include "veneer.watches" . }}
            - --watch
            {{- end }}
          {{- with $values.env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: https, containerPort: {{ $values.port }}}
            - {name: metrics, containerPort: {{ $values.metricsPort }}}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            {{- toYaml $values.resources | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/veneer, readOnly: true}
            - {name: tls, mountPath: /etc/webhook-tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if include "veneer.watches" . }}
            - {name: watch-account, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            {{- end }}
            {{- with $values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- if $selfIssued }}
        - name: renew-certs
          {{- with include "veneer.certsMetricsPort" . }}
          command: [veneer-certs, "--metrics-bind-address=:{{ . }}"]
          ports:
            - {name: certs-metrics, containerPort: {{ . }}}
          {{- else }}
          command: [veneer-certs]
          {{- end }}
          {{- include "veneer.certsContainer" . | nindent 10 }}
        {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "veneer.component" (list . "config") }}}
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 16Mi}
        {{- if include "veneer.watches" . }}
        - name: watch-account
          secret:
            secretName: {{ include "veneer.component" (list . "watch") }}
            # Named, so that the pod waits until they are filled in.
            items: [{key: token, path: token}, {key: ca.crt, path: ca.crt}, {key: namespace, path: namespace}]
        {{- end }}
        {{- if $selfIssued }}
        # Not the Secret itself: the kubelet takes up to a minute to pass on a change to one.
        - name: tls
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        - name: account
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap:
                  name: kube-root-ca.crt
                  items: [{key: ca.crt, path: ca.crt}]
              - downwardAPI:
                  items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]
        {{- else }}
        - name: tls
          secret:
            secretName: {{ eq .Values.tls.mode "secret" | ternary .Values.tls.secret.name (include "veneer.component" (list . "tls")) | quote }}
        {{- end }}
        {{- with $values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- if $values.podDisruptionBudget }}
---
{{ include "veneer.disruptionBudget" $webhook }}
{{- end }}
{{- end }}

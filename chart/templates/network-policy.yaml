{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- range $half := list "webhook" "reconciler" "publisher" }}
{{- if (get $.Values $half | default dict).enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "veneer.metadata" (list $ $half) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "veneer.selector" (list $ $half) | nindent 6 }}
  # Egress stays open: the addresses of the API server, Prometheus, AWS and the Pod Identity agent are not the chart's to know.
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: metrics
        {{- if and (eq $half "webhook") (include "veneer.certsMetricsPort" $) }}
        - port: certs-metrics
        {{- end }}
      {{- with $policy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- if eq $half "webhook" }}
    - ports: [{port: https}]
      {{- with $policy.webhookFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- else }}
    - ports: [{port: health}]
    {{- end }}
{{- end }}
{{- end }}
{{- end }}

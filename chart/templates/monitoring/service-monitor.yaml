{{- if .Values.serviceMonitor.enabled }}
{{- $metadata := include "veneer.metadata" (list . "metrics") | fromYaml }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- merge $metadata (dict "labels" .Values.serviceMonitor.labels) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- pick $metadata.labels "app.kubernetes.io/name" "app.kubernetes.io/instance" | toYaml | nindent 6 }}
  endpoints:
    {{- range compact (list "metrics" (include "veneer.certsMetricsPort" . | empty | ternary "" "certs-metrics")) }}
    - port: {{ . }}
      {{- pick $.Values.serviceMonitor "interval" "relabelings" "metricRelabelings" | toYaml | nindent 6 }}
    {{- end }}
{{- end }}

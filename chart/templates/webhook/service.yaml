{{- if .Values.webhook.enabled }}
apiVersion: v1
kind: Service
metadata:
  {{- include "veneer.metadata" (list . "webhook") | nindent 2 }}
spec:
  selector:
    {{- include "veneer.selector" (list . "webhook") | nindent 4 }}
  ports:
    - {name: https, port: {{ .Values.webhook.servicePort }}, targetPort: https}
    - {name: metrics, port: {{ .Values.webhook.metricsPort }}, targetPort: metrics}
    {{- with include "veneer.certsMetricsPort" . }}
    - {name: certs-metrics, port: {{ . }}, targetPort: certs-metrics}
    {{- end }}
{{- end }}

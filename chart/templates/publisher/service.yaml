{{- if include "veneer.publishes" . }}
apiVersion: v1
kind: Service
metadata:
  {{- include "veneer.metadata" (list . "publisher") | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "veneer.selector" (list . "publisher") | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
{{- end }}

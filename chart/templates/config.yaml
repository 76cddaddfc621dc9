{{- include "veneer.validate" . }}
{{- $metadata := include "veneer.metadata" (list . "config") | fromYaml }}
{{- /* Commands find the installed settings by this label, so nameOverride leaves it alone. */}}
{{- $_ := set $metadata.labels "app.kubernetes.io/name" "veneer" -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- toYaml $metadata | nindent 2 }}
data:
  config.yaml: |
    {{- include "veneer.config" . | nindent 4 }}

{{- if include "veneer.remembers" . }}
# The reconciler fills this in, and an upgrade keeps what it wrote. So it needs no right to create ConfigMaps.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- set (include "veneer.metadata" (list . "replacements") | fromYaml) "name" "veneer-replacements" | toYaml | nindent 2 }}
{{- end }}

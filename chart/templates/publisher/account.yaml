{{- if include "veneer.publishes" . }}
{{- /* Apart from the reconciler's, as only this one may read the whole organization. It has no RBAC. */}}
{{- $annotations := .Values.publisher.serviceAccountAnnotations | default dict | deepCopy }}
{{- with .Values.publisher.roleArn }}
  {{- $_ := set $annotations "eks.amazonaws.com/role-arn" . }}
{{- end }}
{{ include "veneer.account" (dict "of" (list . "publisher") "always" true "annotations" $annotations) }}
{{- end }}

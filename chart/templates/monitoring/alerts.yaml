{{- if .Values.alerts.enabled }}
{{- $alerts := .Values.alerts }}
{{- $metadata := include "veneer.metadata" (list . "alerts") | fromYaml }}
{{- $commitments := include "veneer.readsCommitments" . }}
{{- $wanted := dict
  "webhook" .Values.webhook.enabled
  "reconciler" .Values.reconciler.enabled
  "cover-off" (and .Values.reconciler.enabled (not (include "veneer.covers" .)))
  "publisher" (include "veneer.publishes" .)
  "commitments" $commitments
  "reserved-instances" (and $commitments (dig "overlays" "reservedInstance" "enabled" true (.Values.config | default dict)))
}}
{{- $groups := .Files.Get "files/alerts.yaml"
  | replace "LEADER" "on (CLUSTER, instance) veneer_leader == 1"
  | replace "CLUSTER" (include "veneer.clusterLabel" .)
  | replace "HOOKS" (include "veneer.component" (list . "webhook"))
  | replace "DOLLARS" (dig "unusedDollarsPerHour" 5 $alerts | toString)
  | fromYaml
}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- merge $metadata (dict "labels" $alerts.labels) | toYaml | nindent 2 }}
spec:
  groups:
    {{- range $part, $all := $groups }}
    {{- $rules := list }}
    {{- range $all }}
      {{- if and (get $wanted $part) (not (has .alert ($alerts.disabled | default list))) }}
        {{- $_ := set .annotations "runbook_url" (print ($alerts.runbookUrl | default "docs/operations.md") "#" (lower .alert)) }}
        {{- $_ := mergeOverwrite .labels ($alerts.ruleLabels | default dict) }}
        {{- $rules = append $rules . }}
      {{- end }}
    {{- end }}
    {{- with $rules }}
    - name: veneer-{{ $part }}
      rules:
        {{- toYaml . | nindent 8 }}
    {{- end }}
    {{- end }}
{{- end }}

{{- if .Values.dashboard.enabled }}
{{- $metadata := include "veneer.metadata" (list . "dashboard") | fromYaml }}
{{- $source := dict "type" "prometheus" "uid" "${datasource}" }}
{{- $label := include "veneer.clusterLabel" . }}
{{- $dashboard := .Files.Get "files/dashboard.yaml"
  | replace "LEADER" "on (CLUSTER, instance) veneer_leader{CHOSEN} == 1"
  | replace "CHOSEN" `CLUSTER=~"$cluster"`
  | replace "CLUSTER" $label
  | fromYaml
}}
{{- range $i, $panel := $dashboard.panels }}
  {{- $place := dict "x" (mul (mod $i 3) 8) "y" (mul (div $i 3) 8) "w" 8 "h" 8 }}
  {{- $_ := merge $panel (dict "id" (add1 $i) "type" "timeseries" "datasource" $source "gridPos" $place) }}
  {{- range $j, $target := $panel.targets }}
    {{- $_ := set $target "refId" (printf "%c" (add 65 $j)) }}
    {{- $_ := set $target "legendFormat" (printf "{{%s}} %s" $label $target.legendFormat) }}
  {{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- merge $metadata (dict "labels" .Values.dashboard.labels) | toYaml | nindent 2 }}
data:
  veneer.json: {{ toJson $dashboard | quote }}
{{- end }}

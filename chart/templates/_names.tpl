{{- define "veneer.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* Short enough for the longest suffix, "-reconciler", to fit in a Service's name. */}}
{{- define "veneer.fullname" -}}
{{- $name := include "veneer.name" . }}
{{- $full := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $full | trunc 52 | trimSuffix "-" }}
{{- end }}

{{- define "veneer.clusterLabel" -}}
{{ .Values.clusterLabel | default "cluster" }}
{{- end }}

{{/* The templates below take (list $ COMPONENT). */}}

{{- define "veneer.component" -}}
{{ include "veneer.fullname" (first .) }}-{{ last . }}
{{- end }}

{{- define "veneer.accountName" -}}
{{- $given := (first .).Values.serviceAccount | default dict }}
{{- get (dict "reconciler" $given.name "webhook" $given.webhookName) (last .) | default (include "veneer.component" .) }}
{{- end }}

{{- define "veneer.selector" -}}
app.kubernetes.io/name: {{ include "veneer.name" (first .) | quote }}
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "veneer.labels" -}}
{{- $root := first . }}
{{- $release := dict
  "app.kubernetes.io/version" $root.Chart.AppVersion
  "app.kubernetes.io/managed-by" $root.Release.Service
  "helm.sh/chart" (printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" | trunc 63)
}}
{{- merge (include "veneer.selector" . | fromYaml) $release ($root.Values.commonLabels | default dict) | toYaml }}
{{- end }}

{{- define "veneer.clusterMetadata" -}}
name: {{ include "veneer.component" . }}
labels:
  {{- include "veneer.labels" . | nindent 2 }}
{{- end }}

{{- define "veneer.metadata" -}}
namespace: {{ (first .).Release.Namespace | quote }}
{{ include "veneer.clusterMetadata" . }}
{{- end }}

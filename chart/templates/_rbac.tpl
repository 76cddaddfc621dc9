{{/*
A service account, and its rights. Takes a dict:
  of           (list $ COMPONENT)
  ClusterRole  rules as YAML, for the whole cluster
  Role         rules as YAML, for the release's namespace
  annotations  of the account
  always       make the account even without serviceAccount.create, as no value names another
  hook         a Helm hook; the rights then exist only while it runs
*/}}
{{- define "veneer.account" -}}
{{- $root := first .of }}
{{- $name := include "veneer.component" .of }}
{{- $account := include "veneer.accountName" .of }}
{{- $hook := dict }}
{{- with .hook }}
  {{- $hook = dict "helm.sh/hook" . "helm.sh/hook-weight" "-1" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" }}
{{- end }}
{{- if or .hook .always (ne (toString ($root.Values.serviceAccount).create) "false") }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- set (include "veneer.metadata" .of | fromYaml) "name" $account | toYaml | nindent 2 }}
  {{- with merge (dict) $hook (.annotations | default dict) }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- range $kind := list "ClusterRole" "Role" }}
{{- with $rules := and (include "veneer.grantsRights" $root) (get $ $kind) }}
{{- $metadata := include (eq $kind "Role" | ternary "veneer.metadata" "veneer.clusterMetadata") $.of | fromYaml }}
{{- if $hook }}{{ $_ := set $metadata "annotations" $hook }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- trim $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ quote $account }}, namespace: {{ $root.Release.Namespace | quote }}}
{{- end }}
{{- end }}
{{- end }}

{{/* As with every value that an older release lacks, a missing one counts as its default: see --reuse-values. */}}
{{- define "veneer.grantsRights" -}}
{{ if ne (toString (.Values.rbac).create) "false" }}yes{{ end }}
{{- end }}

{{/* The annotations of an account that reads commitments. Pod Identity needs none. */}}
{{- define "veneer.readerAnnotations" -}}
{{- $annotations := .Values.reconciler.serviceAccountAnnotations | default dict | deepCopy }}
{{- with (.Values.serviceAccount).roleArn }}
  {{- $_ := set $annotations "eks.amazonaws.com/role-arn" . }}
{{- end }}
{{- toYaml $annotations }}
{{- end }}

{{- define "veneer.leaseRules" }}
# RBAC can't limit `create` by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [veneer.nextdoor.com]
  verbs: [get, update]
{{- end }}

{{/* Takes (list DEFAULTS GIVEN). Each given field replaces the default one, and a null removes it. */}}
{{- define "veneer.securityContext" -}}
{{- $context := first . }}
{{- range $key, $value := last . }}
  {{- $_ := set $context $key $value }}
  {{- if kindIs "invalid" $value }}{{ $_ := unset $context $key }}{{ end }}
{{- end -}}
securityContext:
  {{- toYaml $context | nindent 2 }}
{{- end }}

{{/* What every container has. Both security contexts default to the restricted Pod Security profile. */}}
{{- define "veneer.container" -}}
{{- $image := .Values.image }}
{{- $tag := $image.tag | default .Chart.AppVersion | toString -}}
image: {{ print $image.repository (empty $image.digest | ternary (print ":" $tag) (print "@" $image.digest)) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{- $restricted := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) }}
{{ include "veneer.securityContext" (list $restricted .Values.securityContext) }}
{{- end }}

{{/* What every pod has. Takes (list $ COMPONENT VALUES), where VALUES are that component's. */}}
{{- define "veneer.pod" -}}
{{- $root := first . }}
{{- $values := last . -}}
serviceAccountName: {{ include "veneer.accountName" (initial .) | quote }}
# A Service named "veneer" would otherwise fill the environment with VENEER_* variables.
enableServiceLinks: false
{{- $restricted := dict "runAsNonRoot" true "runAsUser" 65532 "runAsGroup" 65532 "fsGroup" 65532 "seccompProfile" (dict "type" "RuntimeDefault") }}
{{ include "veneer.securityContext" (list $restricted $root.Values.podSecurityContext) }}
{{- with $root.Values.imagePullSecrets }}
imagePullSecrets:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- with $values.nodeSelector }}
nodeSelector:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- with $values.tolerations }}
tolerations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* The templates below take (list $ COMPONENT), for the webhook, the reconciler or the publisher. */}}

{{- define "veneer.podMetadata" -}}
{{- $values := get (first .).Values (last .) -}}
labels:
  {{- merge (include "veneer.labels" . | fromYaml) ($values.podLabels | default dict) | toYaml | nindent 2 }}
annotations:
  {{- $checksum := dict "checksum/config" (include "veneer.config" (first .) | sha256sum) }}
  {{- merge $checksum ($values.podAnnotations | default dict) | toYaml | nindent 2 }}
{{- end }}

{{- define "veneer.placement" -}}
{{- $values := get (first .).Values (last .) -}}
priorityClassName: {{ $values.priorityClassName | quote }}
affinity:
  {{- with $values.affinity }}
  {{- toYaml . | nindent 2 }}
  {{- else }}
  nodeAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        preference:
          matchExpressions:
            - {key: karpenter.sh/nodepool, operator: DoesNotExist}
  {{- end }}
topologySpreadConstraints:
  {{- if $values.topologySpreadConstraints }}
  {{- toYaml $values.topologySpreadConstraints | nindent 2 }}
  {{- else }}
  {{- range $key := list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
  - topologyKey: {{ $key }}
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels:
        {{- include "veneer.selector" $ | nindent 8 }}
  {{- end }}
  {{- end }}
{{- end }}

{{- define "veneer.disruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "veneer.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # A pod that is already broken must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "veneer.selector" . | nindent 6 }}
{{- end }}

{{/* The files of whatever reads Prometheus: the reconciler, and the doctor that checks on it. */}}
{{- define "veneer.readerMounts" -}}
- {name: config, mountPath: /etc/veneer, readOnly: true}
- {name: tmp, mountPath: /tmp}
{{- if and .Values.reconciler.enabled .Values.prometheusSecret.name }}
- {name: prometheus, mountPath: /etc/prometheus-secret, readOnly: true}
{{- end }}
{{- end }}

{{- define "veneer.readerVolumes" -}}
- name: config
  configMap: {name: {{ include "veneer.component" (list . "config") }}}
- name: tmp
  emptyDir: {medium: Memory, sizeLimit: 16Mi}
{{- if and .Values.reconciler.enabled .Values.prometheusSecret.name }}
- name: prometheus
  secret: {secretName: {{ .Values.prometheusSecret.name | quote }}}
{{- end }}
{{- end }}

{{/* The config file: `config`, and the paths of the credentials that the chart mounts. */}}
{{- define "veneer.config" -}}
{{- $config := .Values.config | default dict | deepCopy }}
{{- $account := dig "aws" "accountId" "" $config }}
{{- if not (kindIs "string" $account) }}
  {{- /* Helm reads an unquoted id as a float. */}}
  {{- $_ := set $config.aws "accountId" (int64 $account | toString) }}
{{- end }}
{{- $sharing := dig "commitments" "sharing" "" $config }}
{{- if kindIs "slice" $sharing }}
  {{- $groups := list }}
  {{- range $sharing }}
    {{- $ids := list }}
    {{- range . }}{{ $ids = append $ids (kindIs "string" . | ternary . (int64 . | toString)) }}{{ end }}
    {{- $groups = append $groups $ids }}
  {{- end }}
  {{- $_ := set $config.commitments "sharing" $groups }}
{{- end }}
{{- $secret := .Values.prometheusSecret }}
{{- $files := dict }}
{{- with $secret.bearerTokenKey }}
  {{- $_ := set $files "bearerTokenFile" (print "/etc/prometheus-secret/" .) }}
{{- end }}
{{- with $secret.passwordKey }}
  {{- $_ := set $files "basicAuth" (dict "passwordFile" (print "/etc/prometheus-secret/" .)) }}
{{- end }}
{{- with $secret.caKey }}
  {{- $_ := set $files "caFile" (print "/etc/prometheus-secret/" .) }}
{{- end }}
{{- if $files }}
  {{- $_ := mergeOverwrite $config (dict "prometheus" $files) }}
{{- end }}
{{- toYaml $config }}
{{- end }}

{{- define "veneer.readsCommitments" -}}
{{- range list "reservedInstance" "ec2InstanceSavingsPlan" "computeSavingsPlan" }}
  {{- if and $.Values.reconciler.enabled (dig "overlays" . "enabled" true ($.Values.config | default dict)) }}yes{{ end }}
{{- end }}
{{- end }}

{{- define "veneer.covers" -}}
{{ if and .Values.reconciler.enabled (dig "cover" "enabled" false (.Values.config | default dict)) }}yes{{ end }}
{{- end }}

{{- define "veneer.moves" -}}
{{ if and (include "veneer.covers" .) (dig "cover" "move" false .Values.config) }}yes{{ end }}
{{- end }}

{{- define "veneer.remembers" -}}
{{ if and .Values.reconciler.enabled (dig "replacements" "remember" false (.Values.config | default dict)) }}yes{{ end }}
{{- end }}

{{/* The users that the admission policies confine, as a CEL list. */}}
{{- define "veneer.writers" -}}
{{- $users := list }}
{{- range list "reconciler" "cleanup" }}
  {{- $users = append $users (printf "system:serviceaccount:%s:%s" $.Release.Namespace (include "veneer.accountName" (list $ .))) }}
{{- end }}
{{- toJson $users }}
{{- end }}

{{- define "veneer.publishes" -}}
{{ if (.Values.publisher).enabled }}yes{{ end }}
{{- end }}

{{- define "veneer.watches" -}}
{{ if and .Values.webhook.enabled (ne (toString .Values.webhook.watch) "false") }}yes{{ end }}
{{- end }}

{{/* Empty unless something may scrape it: under hostNetwork, each port is the node's. */}}
{{- define "veneer.certsMetricsPort" -}}
{{- if and .Values.webhook.enabled (eq .Values.tls.mode "self-issued") (or .Values.serviceMonitor.enabled .Values.alerts.enabled) }}
  {{- .Values.tls.selfIssued.metricsPort | default 9445 }}
{{- end }}
{{- end }}

{{- define "veneer.seconds" -}}
{{ toDate "2006-01-02Z07:00" "1970-01-01Z" | mustDateModify . | unixEpoch }}
{{- end }}

{{/* What a schema can't say in plain words. */}}
{{- define "veneer.validate" -}}
{{- $config := .Values.config | default dict }}
{{- $secret := .Values.prometheusSecret }}
{{- $source := dig "commitments" "source" "lumina" $config }}
{{- if not (or .Values.webhook.enabled .Values.reconciler.enabled (include "veneer.publishes" .)) }}
  {{- fail "webhook.enabled, reconciler.enabled and publisher.enabled are all false, which leaves nothing to install." }}
{{- end }}
{{- $fromLumina := and (include "veneer.readsCommitments" .) (eq $source "lumina") }}
{{- if and $fromLumina (not (and (dig "aws" "accountId" "" $config) (dig "aws" "region" "" $config))) }}
  {{- fail "Set config.aws.accountId and config.aws.region to this cluster's, or config.commitments.source=aws, or reconciler.enabled=false for the webhook alone." }}
{{- end }}
{{- if and (or (include "veneer.publishes" .) (eq $source "published")) (not (dig "commitments" "url" "" $config)) }}
  {{- fail "The publisher and the published source need config.commitments.url, such as s3://my-bucket/veneer." }}
{{- end }}
{{- if and (include "veneer.covers" .) (semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version) }}
  {{- fail "config.cover.enabled needs Kubernetes 1.30 or newer, whose ValidatingAdmissionPolicy keeps Veneer from writing your own NodePools." }}
{{- end }}
{{- if and .Values.webhook.enabled (.Values.webhook.hooks).ec2NodeClasses (not (include "veneer.watches" .)) }}
  {{- fail "webhook.hooks.ec2NodeClasses needs webhook.watch, to know the pools of a class." }}
{{- end }}
{{- if eq (include "veneer.accountName" (list . "webhook")) (include "veneer.accountName" (list . "reconciler")) }}
  {{- fail "serviceAccount.name and serviceAccount.webhookName must differ, so that the webhook doesn't get the reconciler's rights." }}
{{- end }}
{{- if and (.Values.serviceAccount).roleArn (eq (toString .Values.serviceAccount.create) "false") }}
  {{- fail "serviceAccount.roleArn needs serviceAccount.create. Annotate your own account with eks.amazonaws.com/role-arn instead." }}
{{- end }}
{{- if dig "prometheus" "basicAuth" "password" "" $config }}
  {{- fail "config.prometheus.basicAuth.password would be stored in a ConfigMap. Use prometheusSecret.name and prometheusSecret.passwordKey." }}
{{- end }}
{{- if ne (empty $secret.name) (empty (or $secret.bearerTokenKey $secret.passwordKey $secret.caKey)) }}
  {{- fail "prometheusSecret needs both a name and at least one of bearerTokenKey, passwordKey and caKey." }}
{{- end }}
{{- if and $secret.passwordKey (not (dig "prometheus" "basicAuth" "username" "" $config)) }}
  {{- fail "prometheusSecret.passwordKey needs config.prometheus.basicAuth.username." }}
{{- end }}
{{- if and .Values.webhook.enabled (eq .Values.tls.mode "secret") (not (and .Values.tls.secret.name .Values.tls.secret.caBundle)) }}
  {{- fail "tls.mode=secret needs tls.secret.name and tls.secret.caBundle (try --set-file tls.secret.caBundle=ca.crt)." }}
{{- end }}
{{- if and .Values.webhook.enabled (eq .Values.tls.mode "cert-manager") }}
  {{- $lifetime := include "veneer.seconds" .Values.tls.lifetime | int64 }}
  {{- if lt $lifetime 3600 }}
    {{- fail "tls.lifetime must be at least 1h, the shortest that cert-manager issues." }}
  {{- end }}
  {{- /* Both renew at two thirds, and the hooks learn of a renewed CA only with the next serving certificate. */}}
  {{- if and (not .Values.tls.certManager.issuerRef) (gt (mul $lifetime 2) (include "veneer.seconds" .Values.tls.caLifetime | int64)) }}
    {{- fail "tls.lifetime must be at most half of tls.caLifetime, or the CA that cert-manager injects can expire and block NodePool writes." }}
  {{- end }}
{{- end }}
{{- if and .Values.reconciler.enabled (has "0" (list $config.metricsBindAddress $config.healthProbeBindAddress)) }}
  {{- fail "The chart's probes and Service need config.metricsBindAddress and config.healthProbeBindAddress. Leave them out, or write :PORT." }}
{{- end }}
{{- end }}

{{/* What every hook has. Takes (list $ PATH). */}}
{{- define "veneer.hookClient" -}}
{{- $root := first . -}}
admissionReviewVersions: [v1]
sideEffects: None
timeoutSeconds: {{ $root.Values.webhook.timeoutSeconds }}
clientConfig:
  service:
    name: {{ include "veneer.component" (list $root "webhook") }}
    namespace: {{ $root.Release.Namespace | quote }}
    port: {{ $root.Values.webhook.servicePort }}
    path: /{{ last . }}
  {{- if eq $root.Values.tls.mode "secret" }}
  {{- $bundle := $root.Values.tls.secret.caBundle }}
  caBundle: {{ contains "-----BEGIN" $bundle | ternary (b64enc $bundle) (nospace $bundle) | quote }}
  {{- end }}
{{- end }}

{{- if .Values.webhook.enabled }}
{{- $webhook := list . "webhook" }}
{{- $name := include "veneer.component" $webhook }}
{{- range $hook, $kind := dict "mutate" "Mutating" "validate" "Validating" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}WebhookConfiguration
metadata:
  {{- include "veneer.clusterMetadata" $webhook | nindent 2 }}
  {{- if eq $.Values.tls.mode "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  - name: {{ $hook }}.veneer.io
    {{- include "veneer.hookClient" (list $ $hook) | nindent 4 }}
    {{- if eq $hook "mutate" }}
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    {{- else }}
    failurePolicy: {{ $.Values.webhook.failurePolicy }}
    {{- end }}
    rules:
      - apiGroups: [karpenter.sh]
        apiVersions: [v1]
        resources: [nodepools]
        operations: [CREATE, UPDATE]
        scope: Cluster
    # The API server decides these itself, so Karpenter's own updates pass even while Veneer is down.
    matchConditions:
      - name: not-being-deleted
        expression: request.operation == "CREATE" || !has(oldObject.metadata.deletionTimestamp)
      # Closing a cover pool must get through while Veneer is down. Only its template can break a rule.
      - name: not-a-cover-pools-limit
        expression: >-
          request.operation != "UPDATE" || !has(object.spec) || !has(object.spec.template) ||
          object.spec.template != oldObject.spec.template ||
          ![object, oldObject].all(pool, has(pool.metadata.labels) &&
            "app.kubernetes.io/managed-by" in pool.metadata.labels &&
            pool.metadata.labels["app.kubernetes.io/managed-by"] == "veneer" &&
            "veneer.io/source-nodepool" in pool.metadata.labels &&
            pool.metadata.name.startsWith(pool.metadata.labels["veneer.io/source-nodepool"] + "--"))
      - name: spec-or-preference-changes
        expression: >-
          request.operation == "CREATE" || !has(object.spec) || object.spec != oldObject.spec ||
          has(object.metadata.annotations) && object.metadata.annotations.exists(key,
            key.lowerAscii().startsWith("veneer.io/") && !(
              has(oldObject.metadata.annotations) && key in oldObject.metadata.annotations &&
              oldObject.metadata.annotations[key] == object.metadata.annotations[key]))
  {{- if eq $hook "validate" }}
  # These two get a warning of the nodes that they drain, and must go through even while Veneer is down.
  - name: removals.validate.veneer.io
    {{- include "veneer.hookClient" (list $ $hook) | nindent 4 }}
    failurePolicy: Ignore
    rules:
      - apiGroups: [karpenter.sh]
        apiVersions: [v1]
        resources: [nodepools]
        operations: [UPDATE, DELETE]
        scope: Cluster
    matchConditions:
      - name: pool-or-its-cover-is-removed
        expression: >-
          !has(oldObject.metadata.deletionTimestamp) && (request.operation == "DELETE" ||
            has(oldObject.metadata.annotations) && "veneer.io/cover-cpu" in oldObject.metadata.annotations &&
            !(has(object.metadata.annotations) && "veneer.io/cover-cpu" in object.metadata.annotations))
      - name: not-veneers-own
        expression: '!(request.userInfo.username in {{ include "veneer.writers" $ }})'
  {{- end }}
  {{- range $value, $group := dict "ec2NodeClasses" "karpenter.k8s.aws" "podDisruptionBudgets" "policy" }}
  {{- if and (eq $hook "validate") (get ($.Values.webhook.hooks | default dict) $value) }}
  - name: {{ lower $value }}.validate.veneer.io
    {{- include "veneer.hookClient" (list $ $hook) | nindent 4 }}
    # Veneer's own PDBs pass through here, before any of its pods runs.
    failurePolicy: Ignore
    rules:
      - apiGroups: [{{ $group }}]
        apiVersions: [v1]
        resources: [{{ lower $value }}]
        operations: [CREATE, UPDATE]
    matchConditions:
      - name: spec-changes
        expression: >-
          has(object.spec) && (request.operation == "CREATE" ||
            !has(oldObject.metadata.deletionTimestamp) && (!has(oldObject.spec) || object.spec != oldObject.spec))
  {{- end }}
  {{- end }}
{{- end }}
{{- end }}

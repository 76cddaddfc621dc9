{{- define "veneer.cleanupClusterRules" }}
- apiGroups: [karpenter.sh]
  resources: [nodeoverlays]
  verbs: [list, delete]
{{- if include "veneer.moves" . }}
# To take a move's mark back. The policy {{ include "veneer.component" (list . "move") }} narrows this.
- apiGroups: [karpenter.sh]
  resources: [nodeclaims]
  verbs: [patch]
{{- end }}
{{- if include "veneer.covers" . }}
- apiGroups: [karpenter.sh]
  resources: [nodepools, nodeclaims]
  verbs: [list]
# The policy {{ include "veneer.component" (list . "cover") }} narrows this to cover pools.
- apiGroups: [karpenter.sh]
  resources: [nodepools]
  verbs: [patch, delete]
{{- end }}
{{- end }}

{{- define "veneer.cleanupRules" }}
- apiGroups: [apps]
  resources: [deployments/scale]
  resourceNames: [{{ include "veneer.component" (list . "reconciler") }}]
  verbs: [patch]
{{- include "veneer.leaseRules" . }}
{{- end }}

{{- if and .Values.reconciler.enabled .Values.reconciler.cleanupOnUninstall }}
{{- $cleanup := list . "cleanup" }}
{{ include "veneer.account" (dict
  "of" $cleanup
  "hook" "pre-delete"
  "ClusterRole" (include "veneer.cleanupClusterRules" .)
  "Role" (include "veneer.cleanupRules" .)
) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "veneer.metadata" $cleanup | nindent 2 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  # Within Helm's own five minutes.
  activeDeadlineSeconds: 280
  template:
    metadata:
      labels:
        {{- include "veneer.labels" $cleanup | nindent 8 }}
    spec:
      {{- include "veneer.pod" (append $cleanup .Values.reconciler) | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: cleanup
          {{- include "veneer.container" . | nindent 10 }}
          command: [veneer, cleanup]
          args:
            - --yes
            - --namespace={{ .Release.Namespace }}
            - --stop={{ include "veneer.component" (list . "reconciler") }}
          resources:
            {{- toYaml .Values.reconciler.resources | nindent 12 }}
{{- end }}

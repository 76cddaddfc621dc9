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

{{/* A Job that runs `veneer cleanup`. Takes a dict: root, name, hook, and the command's further args. */}}
{{- define "veneer.cleanupJob" -}}
{{- $root := .root }}
{{- $cleanup := list $root "cleanup" -}}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "veneer.metadata" (list $root .name) | nindent 2 }}
  annotations:
    helm.sh/hook: {{ .hook }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    # Helm then prints the Job's log, which names the cover pools that still have nodes.
    helm.sh/hook-output-log-policy: hook-succeeded,hook-failed
spec:
  backoffLimit: 2
  # Within Helm's own five minutes.
  activeDeadlineSeconds: 280
  template:
    metadata:
      labels:
        {{- include "veneer.labels" $cleanup | nindent 8 }}
    spec:
      {{- include "veneer.pod" (append $cleanup $root.Values.reconciler) | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: cleanup
          {{- include "veneer.container" $root | nindent 10 }}
          command: [veneer, cleanup]
          args:
            - --yes
            - --namespace={{ $root.Release.Namespace }}
            {{- toYaml .args | nindent 12 }}
          resources:
            {{- toYaml $root.Values.reconciler.resources | nindent 12 }}
{{- end }}

{{- if and .Values.reconciler.enabled .Values.reconciler.cleanupOnUninstall }}
{{- $cleanup := list . "cleanup" }}
{{- $reconciler := include "veneer.component" (list . "reconciler") }}
{{- $moves := include "veneer.moves" . }}
{{ include "veneer.account" (dict
  "of" $cleanup
  "hook" (empty $moves | ternary "pre-delete,pre-rollback" "pre-delete")
  "ClusterRole" (include "veneer.cleanupClusterRules" .)
  "Role" (include "veneer.cleanupRules" .)
) }}
---
{{ include "veneer.cleanupJob" (dict "root" . "name" "cleanup" "hook" "pre-delete" "args" (list (print "--stop=" $reconciler))) }}
{{- if not $moves }}
{{- $unkept := empty (include "veneer.covers" .) | ternary "--covers" "--marks" }}
---
# A rollback runs the hooks of the revision that it goes back to. So this Job undoes what the revision being
# replaced did, and this one could not: open cover pools, or marked nodes. A refusal must not hold it up.
{{ include "veneer.cleanupJob" (dict "root" . "name" "rollback" "hook" "pre-rollback" "args" (list $unkept "--no-fail")) }}
{{- if include "veneer.grantsRights" . }}
---
# The Job borrows the rights of the reconciler that is being replaced, so it can write pools only if that could.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "veneer.clusterMetadata" (list . "rollback") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-rollback
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $reconciler }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "veneer.accountName" $cleanup | quote }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
{{- end }}
{{- end }}

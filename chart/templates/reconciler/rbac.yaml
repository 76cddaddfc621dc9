{{- define "veneer.reconcilerClusterRules" }}
- apiGroups: [karpenter.sh]
  resources: [nodepools, nodeclaims]
  verbs: [list, watch]
- apiGroups: [karpenter.sh]
  resources: [nodeoverlays]
  verbs: [list, watch, create, patch, delete]
{{- if include "veneer.covers" . }}
# The policy {{ include "veneer.component" (list . "cover") }} narrows this to cover pools.
- apiGroups: [karpenter.sh]
  resources: [nodepools]
  verbs: [create, patch, delete]
# A DaemonSet that selects a pool by name would be missing from its cover nodes.
- apiGroups: [apps]
  resources: [daemonsets]
  verbs: [list, watch]
# To export how much of a cover pool is requested.
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
{{- end }}
{{- if include "veneer.moves" . }}
# The policy {{ include "veneer.component" (list . "move") }} narrows this to two annotations.
- apiGroups: [karpenter.sh]
  resources: [nodeclaims]
  verbs: [patch]
# To check that nothing protects a node before it is moved.
- apiGroups: [""]
  resources: [nodes]
  verbs: [get]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list]
{{- end }}
{{- end }}

{{- define "veneer.reconcilerRules" }}
{{- include "veneer.leaseRules" . }}
{{- if include "veneer.remembers" . }}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [veneer-replacements]
  verbs: [get, update]
{{- end }}
{{- end }}

{{- if .Values.reconciler.enabled }}
{{- $reconciler := list . "reconciler" }}
{{- $events := list . "events" }}
{{ include "veneer.account" (dict
  "of" $reconciler
  "annotations" (include "veneer.readerAnnotations" . | fromYaml)
  "ClusterRole" (include "veneer.reconcilerClusterRules" .)
  "Role" (include "veneer.reconcilerRules" .)
) }}
{{- if include "veneer.grantsRights" . }}
---
# Events about cluster-scoped objects belong in the default namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: default
  {{- include "veneer.clusterMetadata" $events | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [events]
    {{- /* Only Karpenter's Events tell a spot interruption from any other deletion. */}}
    verbs: [create{{ if include "veneer.remembers" . }}, list{{ end }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: default
  {{- include "veneer.clusterMetadata" $events | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "veneer.component" $events }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "veneer.accountName" $reconciler | quote }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
{{- end }}

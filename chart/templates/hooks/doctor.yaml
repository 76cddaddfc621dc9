{{- define "veneer.doctorClusterRules" }}
- apiGroups: [karpenter.sh]
  resources: [nodepools, nodeclaims, nodeoverlays]
  verbs: [list]
{{- if .Values.webhook.enabled }}
# Only for dry runs, which RBAC can't tell from real writes.
- apiGroups: [karpenter.sh]
  resources: [nodepools]
  verbs: [create]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [list]
# To compare network.mode with the CNI's own settings.
- apiGroups: [apps]
  resources: [daemonsets]
  resourceNames: [aws-node]
  verbs: [list]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [cilium-config]
  verbs: [list]
- apiGroups: [cilium.io]
  resources: [ciliumnodes]
  verbs: [list]
{{- end }}
{{- if .Values.reconciler.enabled }}
# To read Karpenter's version and feature gates.
- apiGroups: [apps]
  resources: [deployments]
  verbs: [list]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [veneer.nextdoor.com]
  verbs: [list]
{{- end }}
{{- if include "veneer.covers" . }}
# To tell why a pool has no cover, or a cover pool no nodes.
- apiGroups: [apps]
  resources: [daemonsets]
  verbs: [list]
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
{{- end }}
{{- end }}

{{- if or .Values.webhook.enabled .Values.reconciler.enabled }}
{{- $doctor := list . "doctor" }}
{{- /* It stands where the reconciler does, with the same files and cloud identity. */}}
{{- $like := .Values.reconciler.enabled | ternary .Values.reconciler .Values.webhook }}
{{ include "veneer.account" (dict
  "of" $doctor
  "hook" "test"
  "annotations" (.Values.reconciler.enabled | ternary (include "veneer.readerAnnotations" . | fromYaml) $like.serviceAccountAnnotations)
  "ClusterRole" (include "veneer.doctorClusterRules" .)
) }}
---
apiVersion: v1
kind: Pod
metadata:
  {{- include "veneer.metadata" $doctor | nindent 2 }}
  annotations:
    helm.sh/hook: test
spec:
  {{- include "veneer.pod" (append $doctor $like) | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: doctor
      {{- include "veneer.container" . | nindent 6 }}
      command: [veneer, doctor]
      args:
        - --config=/etc/veneer/config.yaml
        {{- range list "webhook" "reconciler" }}
        {{- if not (get $.Values .).enabled }}
        - --skip={{ . }}
        {{- end }}
        {{- end }}
      env:
        - {name: XDG_CACHE_HOME, value: /tmp}
        {{- with $like.env }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      resources:
        {{- toYaml .Values.reconciler.resources | nindent 8 }}
      volumeMounts:
        {{- include "veneer.readerMounts" . | nindent 8 }}
        {{- with $like.volumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  volumes:
    {{- include "veneer.readerVolumes" . | nindent 4 }}
    {{- with $like.volumes }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}

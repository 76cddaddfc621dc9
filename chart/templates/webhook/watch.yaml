{{- define "veneer.watchClusterRules" }}
- apiGroups: [karpenter.sh]
  resources: [nodepools]
  verbs: [list, watch]
- apiGroups: [karpenter.k8s.aws]
  resources: [ec2nodeclasses]
  verbs: [list, watch]
{{- end }}

{{- if include "veneer.watches" . }}
{{- $watch := list . "watch" }}
{{ include "veneer.account" (dict "of" $watch "always" true "ClusterRole" (include "veneer.watchClusterRules" .)) }}
---
# A pod has one account, and the webhook's may edit the hooks. So the container that faces the network gets
# this other account's token, which Kubernetes fills in.
apiVersion: v1
kind: Secret
metadata:
  {{- include "veneer.metadata" $watch | nindent 2 }}
  annotations:
    kubernetes.io/service-account.name: {{ include "veneer.accountName" $watch }}
type: kubernetes.io/service-account-token
{{- end }}

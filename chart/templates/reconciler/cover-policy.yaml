{{- if include "veneer.covers" . }}
{{- $policy := list . "cover" }}
{{- $users := list }}
{{- range list "reconciler" "cleanup" }}
  {{- $users = append $users (printf "system:serviceaccount:%s:%s" $.Release.Namespace (include "veneer.accountName" (list $ .))) }}
{{- end }}
# RBAC can't limit the right to write NodePools by label. This does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "veneer.clusterMetadata" $policy | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [karpenter.sh]
        apiVersions: ["*"]
        resources: [nodepools]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: by-veneer
      expression: request.userInfo.username in {{ toJson $users }}
  validations:
    # Before and after, so that Veneer can neither adopt a pool nor give one away.
    {{- range list "oldObject" "object" }}
    - expression: {{ . }} == null || {{ . }}.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue("") == "veneer"
      message: Veneer may write only NodePools that are labelled app.kubernetes.io/managed-by=veneer.
      reason: Forbidden
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "veneer.clusterMetadata" $policy | nindent 2 }}
spec:
  policyName: {{ include "veneer.component" $policy }}
  validationActions: [Deny]
{{- end }}

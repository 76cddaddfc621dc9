{{- if include "veneer.covers" . }}
{{- $policy := list . "cover" }}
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
      expression: request.userInfo.username in {{ include "veneer.writers" . }}
  validations:
    # Before and after, so that Veneer can neither adopt a pool nor give one away.
    {{- range list "oldObject" "object" }}
    - expression: {{ . }} == null || {{ . }}.metadata.?labels[?"app.kubernetes.io/managed-by"].orValue("") == "veneer"
      message: Veneer may write only NodePools that are labelled app.kubernetes.io/managed-by=veneer.
      reason: Forbidden
    {{- end }}
    # Labels can be copied to any pool, so the name must be a cover pool's too.
    - expression: >-
        [object, oldObject].all(pool, pool == null ||
          pool.metadata.name.startsWith(pool.metadata.?labels[?"veneer.io/source-nodepool"].orValue("") + "--"))
      message: Veneer may write only NodePools that are named as cover pools are.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "veneer.clusterMetadata" $policy | nindent 2 }}
spec:
  policyName: {{ include "veneer.component" $policy }}
  validationActions: [Deny]
{{- end }}

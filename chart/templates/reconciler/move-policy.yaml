{{- if include "veneer.moves" . }}
{{- $policy := list . "move" }}
# RBAC can't limit the right to patch NodeClaims to two annotations. This does.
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
        resources: [nodeclaims]
        operations: [UPDATE]
  matchConditions:
    - name: by-veneer
      expression: request.userInfo.username in {{ include "veneer.writers" . }}
  variables:
    - name: ours
      expression: '["karpenter.sh/nodepool-hash", "veneer.io/true-hash"]'
    - name: before
      expression: oldObject.metadata.?annotations.orValue({})
    - name: after
      expression: object.metadata.?annotations.orValue({})
  validations:
    - expression: >-
        object.spec == oldObject.spec &&
        object.metadata.?labels.orValue({}) == oldObject.metadata.?labels.orValue({}) &&
        object.metadata.?finalizers.orValue([]) == oldObject.metadata.?finalizers.orValue([]) &&
        object.metadata.?ownerReferences.orValue([]) == oldObject.metadata.?ownerReferences.orValue([]) &&
        variables.before.all(key, key in variables.ours || key in variables.after) &&
        variables.after.all(key, key in variables.ours ||
          key in variables.before && variables.before[key] == variables.after[key])
      message: Veneer may change only a NodeClaim's annotations karpenter.sh/nodepool-hash and veneer.io/true-hash.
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

# For work that must not be interrupted. Pods ask for it with `nodeSelector: {workload-tier: on-demand}`.
# Savings Plans and Reserved Instances with room to spare steer this pool's launches too.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: on-demand
  annotations:
    veneer.io/preference.1: instance-cpu-manufacturer=amd adjust=-10%
    veneer.io/preference.2: instance-family=c7g,m7g,r7g adjust=-25%
spec:
  template:
    metadata:
      labels:
        workload-tier: on-demand
    spec:
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: default
      requirements:
        - key: karpenter.sh/capacity-type
          operator: In
          values: [on-demand]
        - key: karpenter.k8s.aws/instance-category
          operator: In
          values: [c, m, r]
        - key: karpenter.k8s.aws/instance-generation
          operator: Gt
          values: ["5"]
        - key: karpenter.k8s.aws/instance-cpu
          operator: Lt
          values: ["65"]
        # The two guardrails, written out so that the webhook has nothing to add.
        - key: karpenter.k8s.aws/instance-hypervisor
          operator: In
          values: [nitro]
        - key: karpenter.k8s.aws/instance-size
          operator: NotIn
          values: [nano, micro, small, medium]
  limits:
    cpu: "1000"
